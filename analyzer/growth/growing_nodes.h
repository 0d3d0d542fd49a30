/* Searches the call tree for the nodes that grow. */
#ifndef HEAPLEDGER_GROWTH_GROWING_NODES_H
#define HEAPLEDGER_GROWTH_GROWING_NODES_H

#include "code/code.h"
#include "growth/floors.h"

/* Its trend is that of those of its stacks that no earlier node has. */
typedef struct {
  Group group;
  Trend trend;
  bool is_rest; /* It is the root, so its stacks allocate on many lines. */
} GrowingNode;

/* Returns GrowingNode, each after those below it in the tree. It reorders the members. */
GArray *growing_nodes(const Windows *windows, Group all, const FloorSeries *like, const Code *code);

#endif
