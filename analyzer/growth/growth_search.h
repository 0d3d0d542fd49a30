/* Finds the stacks, and the groups of stacks, that keep growing in one process. */
#ifndef HEAPLEDGER_GROWTH_GROWTH_SEARCH_H
#define HEAPLEDGER_GROWTH_GROWTH_SEARCH_H

#include "growth/growth.h"
#include "index/level_history.h"

typedef struct {
  StackId stack;
  Amount amount;
  GrowthDetail detail;
} GrowthFinding;

typedef struct {
  uint64_t min_bytes;
  bool exited;
  uint64_t min_total_bytes; /* Unless 0, nothing is found if all stacks together grow by less. */
} GrowthRules;

/* Finishes the history. Returns GrowthFinding, with each stack in at most one. */
GArray *growth_search(LevelHistory *history, const Code *code, GrowthRules rules);

#endif
