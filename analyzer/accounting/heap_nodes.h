/* The "heaps" tree of an accounting graph. Each heap has a node. A pool has another under it for
 * each heap that backs it, which owns a leaf of that heap. Both kinds are *holders* of blocks. */
#ifndef HEAPLEDGER_ACCOUNTING_HEAP_NODES_H
#define HEAPLEDGER_ACCOUNTING_HEAP_NODES_H

#include "accounting/ownership.h"
#include "replay/state.h"

typedef struct HeapNodes HeapNodes;

/* Accounts for the blocks that back pools. All others are the caller's to add, as leaves. */
HeapNodes *heap_nodes_new(MemoryGraph *graph, const ProcessState *state);

/* Names what the leaves leave of each pool's backing, and frees `heaps`. */
void heap_nodes_finish(HeapNodes *heaps);

MemoryNode *heap_nodes_heap(HeapNodes *heaps, HeapId heap);
MemoryNode *heap_nodes_holder(HeapNodes *heaps, const Block *block);

/* "malloc", or "requests in malloc". The caller frees it. */
char *holder_name(const MemoryNode *holder);

#endif
