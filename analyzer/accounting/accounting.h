/* The accounting graph of one process at one moment. docs/graphs.md describes its nodes. */
#ifndef HEAPLEDGER_ACCOUNTING_ACCOUNTING_H
#define HEAPLEDGER_ACCOUNTING_ACCOUNTING_H

#include "accounting/backings.h"
#include "accounting/ownership.h"
#include "accounting/residence.h"

typedef struct {
  Analysis *analysis;
  const Process *process;
  const Live *live;
  Backings *backings;
  const Residence *residence; /* Of a scan at this moment, or NULL. */
  size_t site_limit;          /* How many sites to name, or 0 for all. */
} AccountingInput;

/* A solved graph. It has every heap: a filter only picks the blocks that get categories. */
MemoryGraph *accounting_graph(const AccountingInput *input);

#endif
