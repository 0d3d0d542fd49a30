/* The "categories" tree of an accounting graph. Under each category is a node for each holder of
 * its blocks (see heap_nodes.h), which owns a leaf of that holder and has the sites as children. */
#ifndef HEAPLEDGER_ACCOUNTING_SITE_NODES_H
#define HEAPLEDGER_ACCOUNTING_SITE_NODES_H

#include "accounting/ownership.h"
#include "analysis/analysis.h"

typedef struct SiteNodes SiteNodes;

SiteNodes *site_nodes_new(MemoryGraph *graph, Analysis *analysis);
void site_nodes_add(SiteNodes *sites, MemoryNode *holder, const Block *block, Amount amount);

/* Makes the nodes, and frees `sites`. Only the largest `limit` sites, or all for 0, are named. */
void site_nodes_finish(SiteNodes *sites, size_t limit);

#endif
