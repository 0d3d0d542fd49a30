/* The "categories" tree of an accounting graph. Under each category is a node for each holder of
 * its blocks (see heap_nodes.h), which owns a leaf of that holder and has *caller groups* as
 * children. One is the stacks that share their innermost callers, so it may span several sites. */
#ifndef HEAPLEDGER_ACCOUNTING_CATEGORY_NODES_H
#define HEAPLEDGER_ACCOUNTING_CATEGORY_NODES_H

#include "accounting/ownership.h"
#include "replay/state.h"

typedef struct CategoryNodes CategoryNodes;

CategoryNodes *category_nodes_new(MemoryGraph *graph, const ProcessState *state);
void category_nodes_add(CategoryNodes *nodes, MemoryNode *holder, const Block *block,
                        Amount amount);

/* Makes the nodes, and frees `nodes`. Only the largest `limit` groups, or all for 0, are named. */
void category_nodes_finish(CategoryNodes *nodes, size_t limit);

#endif
