/* A block of memory on some heap, from its allocation to its release. */
#ifndef HEAPLEDGER_REPLAY_BLOCK_H
#define HEAPLEDGER_REPLAY_BLOCK_H

#include "read/stacks.h"

#include <stdbool.h>

/* Dense ids that hold across all replays of one analysis. 0 is none. */
typedef uint32_t Upid;       /* A process image. */
typedef uint32_t Utid;       /* A thread. */
typedef uint32_t HeapId;     /* HEAP_MALLOC, HEAP_MMAP, or from HEAP_FIRST_DECLARED. */
typedef uint32_t LabelId;    /* A stack of metadata labels. */
typedef uint16_t CategoryId; /* See analysis/category_tree.h. */

typedef enum {
  BLOCK_SELECTED = 1,  /* It passes the analysis's filter. */
  BLOCK_BACKING = 2,   /* It backs a pool. This is set some time after its allocation. */
  BLOCK_REMAINDER = 4, /* What a partial unmap left of a mapping: no new allocation. */
  BLOCK_FILE = 8,      /* These four describe mappings. */
  BLOCK_SHARED = 16,
  BLOCK_BREAK = 32,
  BLOCK_NO_ACCESS = 64, /* Mapped with PROT_NONE. Later changes are not recorded. */
  BLOCK_RELEASED = 128, /* Private: no such block is ever shown. */
} BlockFlags;

/* No address space is larger. A size in a damaged trace is cut to it. */
#define MAX_BLOCK_BYTES ((UINT64_C(1) << 56) - 1)

/* Every allocation and release in a process takes the next event number, from 1. A *position* is a
 * count of events, so a block is live at position P if its event <= P < its release's event. */
typedef struct {
  uint64_t address, size;
  uint64_t event, time;
  StackId stack;
  Utid thread;
  LabelId label;
  HeapId heap;
  CategoryId declared_category; /* Its scope's or pool's, or 0. See categories_of(). */
  uint8_t alignment_log2;       /* 0 unless the program asked for one. */
  uint8_t flags;                /* BlockFlags */
  uint32_t next;                /* Private. */
} Block;

typedef enum {
  RELEASE_FREE,    /* By free, munmap, a mapping over it, or its pool's free or reset. */
  RELEASE_OVERLAP, /* Its address was allocated again, so its free was missed. */
  RELEASE_SPLIT,   /* Partly unmapped. Each BLOCK_REMAINDER follows at once. */
  RELEASE_BACKING, /* Still live, but from now on the filter counts its pool's blocks instead. */
} ReleaseKind;

typedef struct {
  uint64_t event, time;
  uint64_t kept_bytes; /* Of a split: what its remainders hold. */
  StackId stack;       /* NO_STACK unless it was recorded. */
  Utid thread;
  ReleaseKind kind;
  bool temporary; /* Its thread freed it before allocating anything else. */
} Release;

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
