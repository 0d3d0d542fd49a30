/* What a recording's sites have that those of a baseline lack, also across a rebuild. */
#ifndef HEAPLEDGER_COMPARE_BASELINE_H
#define HEAPLEDGER_COMPARE_BASELINE_H

#include "analysis/sites.h"

/* A list that is ranked with no limit. */
typedef struct {
  const SiteList *list;
  Code *code;
} SitesOf;

/* Both add to `found`, which the caller ranks. */

/* The sites that the baseline does not have at all. */
void baseline_find_new(SitesOf now, SitesOf baseline, SiteList *found);

/* The sites that weigh more than in the baseline. Their `weight` is by how much. */
void baseline_find_risen(SitesOf now, SitesOf baseline, SiteList *found);

#endif
