/* What a thread keeps from one walk of its stack to the next. See stack/walk.h. */
#ifndef HEAPLEDGER_STACK_WALKER_H
#define HEAPLEDGER_STACK_WALKER_H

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
  SpNote sp;
} KeptWord;

/* One word of the walk under way. */
typedef struct {
  const uintptr_t *slot;
  uintptr_t value, bp;
  StepRule rule;
  SpNote sp;
} FreshWord;

/* Where a walk stands: at the frame that `ip` returns into. */
typedef struct {
  const uintptr_t *slot; /* Where `value` was read. */
  uintptr_t value;
  uintptr_t ip; /* `value` unsigned, plus one if the frame was interrupted rather than calling. */
  uintptr_t sp, bp;
  FreshWord *next;
  SpNote
      note; /* Of `sp`. A frame pointer may not tell that, and `sp` is then the least possible. */
} WalkPosition;

static inline uintptr_t least_sp(const WalkPosition *at) {
  return noted_sp(at->slot, at->note) ?: (uintptr_t)(at->slot + 1);
}

static inline bool made_a_call(const WalkPosition *at) {
  return at->ip == arch_unsigned(at->value) && at->sp == least_sp(at);
}

enum {
  SENTINEL_WORDS = 2,
  /* Each frame may bring a saved BP. What steps by a program loads more, so a stack of hundreds of
   * those is cut sooner. */
  MAX_FRESH = MAX_STACK_FRAMES + 64 * MAX_STEP_LOADS,
  MAX_WORDS = SENTINEL_WORDS + 2 * (MAX_FRESH + MAX_STEP_LOADS + 1),
};

typedef struct {
  KeptWord *innermost;
  KeptWord *untouched; /* Words up to here are as they were when this was last set. */
  uint32_t unloads;
  ReadablePages readable;
  KeptWord words[MAX_WORDS];                       /* Outermost first. */
  FreshWord fresh[MAX_FRESH + MAX_STEP_LOADS + 1]; /* Innermost first. */
} Walker;

#endif
