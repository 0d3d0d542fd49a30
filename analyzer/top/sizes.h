/* A histogram of allocation sizes, by powers of two. */
#ifndef HEAPLEDGER_TOP_SIZES_H
#define HEAPLEDGER_TOP_SIZES_H

#include "top/lifetime_query.h"
#include "view/view.h"

enum { SIZE_CLASSES = 54, SMALLEST_CLASS_LOG2 = 3 };

typedef struct {
  Amount allocated, temporary, live;
} SizeClass;

/* Class N holds the sizes up to 8 << N. Start with zeros. */
typedef struct {
  SizeClass classes[SIZE_CLASSES];
} Sizes;

bool sizes_compute(Sizes *sizes, Analysis *analysis, const LifetimeQuery *lifetime, GError **error);
void sizes_print(const Sizes *sizes, View *view);
void sizes_write_json(const Sizes *sizes, View *view);

#endif
