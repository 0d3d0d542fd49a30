/* A histogram of allocation sizes, by powers of two. */
#ifndef HEAPLEDGER_TOP_SIZES_H
#define HEAPLEDGER_TOP_SIZES_H

#include "top/lifetime_query.h"
#include "view/view.h"

enum { SIZE_ROWS = 54, SMALLEST_CLASS_LOG2 = 3 };

typedef struct {
  Amount allocated, temporary, live;
} SizeCounts;

/* Class N holds the sizes up to 8 << N. Start with zeros. */
typedef struct {
  SizeCounts classes[SIZE_ROWS];
} Sizes;

static inline uint64_t sizes_largest_in(size_t size_class) {
  return UINT64_C(1) << (size_class + SMALLEST_CLASS_LOG2);
}

bool sizes_compute(Sizes *sizes, Analysis *analysis, const LifetimeQuery *lifetime, GError **error);
void sizes_print(const Sizes *sizes, View *view);
void sizes_write_json(const Sizes *sizes, View *view);

#endif
