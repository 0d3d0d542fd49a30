/* A limit's figure in one recording, and the sites behind it. */
#ifndef HEAPLEDGER_COMPARE_GAUGE_H
#define HEAPLEDGER_COMPARE_GAUGE_H

#include "compare/limit.h"
#include "leaks/leaks.h"

typedef struct {
  Analysis *analysis;
  Leaks *leaks; /* NULL unless some limit is on lost bytes. */
} Gauge;

/* Sets `actual`, `process` and `point`. */
void gauge_measure(Gauge gauge, Limit *limit);

/* Why `actual` may be too low to pass for within `allowed`, or NULL. The caller frees it. */
char *gauge_doubt(Gauge gauge, const Limit *limit);

/* Adds to `sites`, once the limit is measured. */
void gauge_add_sites(Gauge gauge, const Limit *limit, SiteList *sites);

#endif
