/* A block of memory on some heap, from its allocation to its release. */
#ifndef HEAPLEDGER_REPLAY_BLOCK_H
#define HEAPLEDGER_REPLAY_BLOCK_H

#include "analysis/ids.h"
#include "common/os/compiler.h"

typedef enum {
  BLOCK_IGNORED = 1,   /* Its thread had called __lsan_disable(). */
  BLOCK_BACKING = 2,   /* It backs a pool. This is set some time after its allocation. */
  BLOCK_REMAINDER = 4, /* No new allocation: what a partial unmap left, or see block_was_found(). */
  BLOCK_FILE = 8,      /* These four describe mappings. */
  BLOCK_SHARED = 16,
  BLOCK_BREAK = 32,
  BLOCK_NO_ACCESS = 64,          /* Mapped with PROT_NONE. Later changes are not recorded. */
  BLOCK_RELEASED = 128,          /* Private: no such block is ever shown. */
  BLOCK_GO_HEAP = BLOCK_IGNORED, /* In its place on a mapping: Go's runtime made it. */
  BLOCK_ARENA = BLOCK_IGNORED, /* On a mapping of the allocator's: it is an arena of pymalloc's. */
  BLOCK_OBJECT = BLOCK_BREAK,  /* On the malloc heap: see block_is_object(). */
} BlockFlags;

/* No address space is larger. A size in a damaged trace is cut to it. */
enum { BLOCK_SIZE_BITS = 50, BLOCK_EVENT_BITS = 64 - HEAP_ID_BITS };
#define MAX_BLOCK_BYTES ((UINT64_C(1) << BLOCK_SIZE_BITS) - 1)

/* Every allocation and release in a process takes the next event number, from 1. A *position* is a
 * count of events, so a block is live at position P if its event <= P < its release's event.
 *
 * There is one for each live block, so this is most of the analyzer's memory. What many blocks have
 * in common is in their bin: see state_bin(). gcc does arithmetic on a wide bit-field in the
 * field's own width, unless the other operand is a uint64_t. */
typedef struct {
  uint64_t address;
  uint64_t size : BLOCK_SIZE_BITS;
  uint64_t alignment_log2 : 6; /* 0 unless the program asked for one. */
  uint64_t flags : 8;          /* BlockFlags */
  uint64_t event : BLOCK_EVENT_BITS;
  uint64_t heap : HEAP_ID_BITS;
  uint64_t time;
  BinId bin;
  union { /* Private. */
    uint32_t next;
    LabelId mapping_label; /* A mapping is in no chain, and passes this on to its remainders. */
  };
} Block;

_Static_assert(sizeof(Block) == 40, "a block stays small");

/* Sets all bit-fields. gcc would store each word in parts, and the next load of it would stall.
 * They lie from the lowest bit up in every ABI that is little-endian. */
ALWAYS_INLINE void block_set_words(Block *block, uint64_t size, uint64_t flags, uint64_t event,
                                   HeapId heap) {
  typedef uint64_t __attribute__((may_alias)) Word;
  enum { FLAGS_SHIFT = 56 };
  Word *words = (Word *)block;
  words[1] = size | flags << FLAGS_SHIFT;
  words[2] = event % (UINT64_C(1) << BLOCK_EVENT_BITS) | (uint64_t)heap << BLOCK_EVENT_BITS;
}

/* Whether it is a chunk that a scan found in use, whose allocation was not recorded. Its size is
 * all that the chunk has room for, and its event and time are those of the scan. */
static inline bool block_was_found(const Block *block) {
  return block->heap == HEAP_MALLOC && block->flags & BLOCK_REMAINDER;
}

/* Whether CPython's allocator for small objects serves it. Those count as part of the malloc heap,
 * and their arenas as mappings of its allocator. */
static inline bool block_is_object(const Block *block) {
  return block->heap == HEAP_MALLOC && block->flags & BLOCK_OBJECT;
}

static inline bool block_is_arena(const Block *block) {
  return block->heap == NO_HEAP && block->flags & BLOCK_ARENA;
}

typedef enum {
  RELEASE_FREE,    /* By free, munmap, a mapping over it, or its pool's free or reset. */
  RELEASE_OVERLAP, /* Its address was allocated again or found free, so its free was missed. */
  RELEASE_SPLIT,   /* Partly unmapped. Each BLOCK_REMAINDER follows at once. */
  RELEASE_BACKING, /* Still live, but from now on the filter counts its pool's blocks instead. */
} ReleaseKind;

/* Its event and its time are those of the process's present point. */
typedef struct {
  uint64_t kept_bytes; /* Of a split: what its remainders hold. */
  StackId stack;       /* NO_STACK unless it was recorded. */
  Utid thread;
  ReleaseKind kind;
  bool temporary; /* Its thread freed it before allocating anything else. */
} Release;

#endif
