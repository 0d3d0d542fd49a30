/* The ids that an analysis hands out, and the bins that blocks are counted in. */
#ifndef HEAPLEDGER_ANALYSIS_IDS_H
#define HEAPLEDGER_ANALYSIS_IDS_H

#include "read/stacks.h"

#include <stdbool.h>

/* They are dense, and 0 is none. */
typedef uint32_t Upid;       /* A process image. */
typedef uint32_t Utid;       /* A thread. */
typedef uint32_t HeapId;     /* HEAP_MALLOC, HEAP_MMAP, HEAP_STACKS, or from HEAP_FIRST_DECLARED. */
typedef uint32_t LabelId;    /* A stack of metadata labels. */
typedef uint16_t CategoryId; /* See analysis/category_tree.h. */

enum { NO_HEAP = 0, HEAP_ID_BITS = 20 };

/* HEAP_PYMALLOC is a part of HEAP_MALLOC, which only bins and sites tell from the rest. */
static inline HeapId whole_heap(HeapId heap) { return heap == HEAP_PYMALLOC ? HEAP_MALLOC : heap; }

/* Each kind of heap has totals and a history of its own. Threads' stacks count among the pools. */
typedef enum { ON_MALLOC, ON_MMAP, ON_POOLS, HEAP_KINDS } HeapKind;

static inline HeapKind heap_kind(HeapId heap) {
  return whole_heap(heap) == HEAP_MALLOC ? ON_MALLOC : heap == HEAP_MMAP ? ON_MMAP : ON_POOLS;
}

/* A process numbers its bins in order of first use, after those that it inherited. So, unlike the
 * other ids, they do not depend on the steps in which the index was made: break ties by them. */
typedef uint32_t BinId;

/* The blocks of a process that share all of these. It holds only what was recorded, so that new
 * symbols, rules and filters can sort bins afresh without looking at blocks. */
typedef struct {
  StackId stack;
  Utid thread;
  HeapId heap;
  uint32_t declared_category; /* The CategoryId of its scope or pool, or 0. See category_of(). */
  BinId group;                /* The process's first bin that differs at most in its thread. */
} Bin;

/* Bytes and blocks. In a sampled recording they are estimates: see block_amount(). */
typedef struct {
  uint64_t bytes, blocks;
} Amount;

static inline void amount_add(Amount *sum, Amount amount) {
  sum->bytes += amount.bytes;
  sum->blocks += amount.blocks;
}

static inline void amount_subtract(Amount *sum, Amount amount) {
  sum->bytes -= amount.bytes;
  sum->blocks -= amount.blocks;
}

#endif
