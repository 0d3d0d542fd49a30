/* Unwinds the calling thread's stack, reusing what it can of the one before.
 *
 * The walker keeps every word of stack memory that the last walk depended on: return addresses,
 * and saved frame pointers that an outer frame's rule used. When a new walk meets a frame that it
 * had before, it compares those words instead of stepping, in the order in which stepping would
 * read them. If all are the same then so is the rest of the stack. */
#ifndef HEAPLEDGER_STACK_WALK_H
#define HEAPLEDGER_STACK_WALK_H

#include "common/format/records.h"
#include "stack/readable.h"
#include "stack/rules.h"

enum { WORD = sizeof(uintptr_t) };
enum { NOT_A_FRAME = UINT32_MAX };

/* One word of the last stack. `hash` and `depth` cover the frames from the outermost to here. */
typedef struct {
  const uintptr_t *slot;
  uintptr_t value;
  uintptr_t wanted_bp; /* What BP must be at this frame for the rest to be the same; 0: anything. */
  uint64_t hash;
  uint32_t frame, depth;
} Word;

/* One word of the walk under way. */
typedef struct {
  const uintptr_t *slot;
  uintptr_t value, bp;
  Rule rule;
} Fresh;

enum {
  SENTINEL_WORDS = 2,
  /* Each frame may bring a saved BP. What steps by a program loads more, so a stack of hundreds of
   * those is cut sooner. */
  MAX_FRESH = MAX_STACK_FRAMES + 64 * MAX_STEP_LOADS,
  MAX_WORDS = SENTINEL_WORDS + 2 * (MAX_FRESH + MAX_STEP_LOADS + 1),
};

typedef struct {
  Word *innermost;
  Word *untouched; /* Words up to here are as they were when this was last set. */
  uint32_t unloads;
  Readable readable;
  Word words[MAX_WORDS];                       /* Outermost first. */
  Fresh fresh[MAX_FRESH + MAX_STEP_LOADS + 1]; /* Innermost first. */
} Walker;

void walker_init(Walker *walker);

/* Leaves the stack in `words`, up to `innermost`. It starts at the frame whose return
 * address is in `slot`, and has at least that one. */
void walker_walk(Walker *walker, const uintptr_t *slot, uintptr_t bp);

static inline const Word *walker_outermost(const Walker *walker) {
  return walker->words + SENTINEL_WORDS;
}

/* Only a test build defines it, and then it is called after each walk. */
void walker_verify(const Walker *walker, const uintptr_t *slot);

#endif
