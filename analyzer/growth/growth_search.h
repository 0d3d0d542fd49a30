/* Finds the stacks, and the groups of stacks, that keep growing in one process. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_SEARCH_H
#define HEAPLEDGER_GROWTH_GROWTH_SEARCH_H

#include "growth/growth.h"

typedef struct {
  StackId stack;
  BinId order;
  Amount amount;
  GrowthDetail detail;
} GrowthFinding;

typedef struct {
  uint64_t min_bytes;
  bool exited;

} GrowthRules;

/* Whether all stacks together grow. The windows need no changes. */
bool growth_of_whole_heap(const Windows *windows, GrowthRules rules);

/* Returns GrowthFinding, with each stack in at most one. `bins` are as index_bins() gives them. */
GArray *growth_search(const Windows *windows, const GArray *bins, const Code *code,
                      GrowthRules rules);

#endif
