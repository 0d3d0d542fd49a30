/* Where a process set its marks. Of a name that is set very often, only some are listed: the others
 * are found by a short replay from the one before. */
#ifndef HEAPLEDGER_INDEX_MARKS_H
#define HEAPLEDGER_INDEX_MARKS_H

#include "analysis/analysis.h"

/* So many of each name are always listed. */
enum { UNTHINNED_MARKS = 32 };

typedef struct {
  const char *name; /* Interned by the analysis. */
  uint64_t number;  /* Among those of its name, from 1. */
  Point point;
} MarkPoint;

typedef struct {
  GArray *listed; /* MarkPoint, in order. */
  uint64_t count; /* Of all. */

  /* Private. */
  GHashTable *count_by_name;
  uint64_t stride, thinnable;
} Marks;

Marks *marks_new(void);
void marks_free(Marks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marks, marks_free)

void marks_add(Marks *marks, const char *name, Point point);

/* The last that is listed with that interned name and at most that number. NULL if the process
 * never sets so many. */
const MarkPoint *marks_find(const Marks *marks, const char *name, uint64_t number);

void marks_archive(Marks *marks, Analysis *analysis, Archive *archive);

#endif
