/* Who keeps what alive: a node dominates a block if every path to the block passes through it. */
#ifndef HEAPLEDGER_LEAKS_DOMINATORS_H
#define HEAPLEDGER_LEAKS_DOMINATORS_H

#include "leaks/marking.h"

/* A forest. Its tops are the roots, the heads, and the blocks that several of those share. */
typedef struct {
  Node count;
  Node *parents;     /* The nearest dominator of each node, or NO_NODE. */
  Node *order;       /* All nodes, each followed by those that it dominates. */
  uint32_t *extents; /* How many nodes each dominates, itself included. */
} Dominators;

/* Every node must have a mark. A pointer to a block that is safer than its own holds nothing alive,
 * and is passed over. Takes O(edges * log nodes) time, and no recursion. */
Dominators dominators_find(const Marking *marking);
void dominators_clear(Dominators *dominators);

/* Turns each node's own weight into that of all it dominates. */
void dominators_accumulate(const Dominators *dominators, uint64_t *weights);

/* Adds to `totals[group]` the accumulated weight of what the group's nodes dominate, counting each
 * node once. `groups` has each node's group, below `group_count`. */
void dominators_sum_groups(const Dominators *dominators, const uint64_t *accumulated,
                           const uint32_t *groups, size_t group_count, uint64_t *totals);

#endif
