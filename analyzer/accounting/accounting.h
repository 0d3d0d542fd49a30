/* The accounting graph of one process at one moment. docs/graphs.md describes its nodes. */
#ifndef HEAPLEDGER_ACCOUNTING_ACCOUNTING_H
#define HEAPLEDGER_ACCOUNTING_ACCOUNTING_H

#include "accounting/ownership.h"
#include "accounting/residence.h"

/* A solved graph. It has every heap: a filter only picks the blocks that get categories.
 * `residence` is of a scan at this moment, or NULL. It names `site_limit` sites, or all for 0. */
MemoryGraph *accounting_graph(const ProcessState *state, const Residence *residence,
                              size_t site_limit);

#endif
