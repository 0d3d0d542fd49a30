/* An accounting graph as a tree, as JSON, and for Graphviz. */
#ifndef HEAPLEDGER_ACCOUNTING_ACCOUNTING_VIEW_H
#define HEAPLEDGER_ACCOUNTING_ACCOUNTING_VIEW_H

#include "accounting/snapshots.h"
#include "view/view.h"

void accounting_print(const MemorySnapshot *snapshot, View *view);
void accounting_print_dot(const MemorySnapshot *snapshot);

/* Writes the report's members into the open JSON object. */
void accounting_write_json(const MemorySnapshot *snapshot, View *view);

#endif
