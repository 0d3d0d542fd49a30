/* Whole stacks that keep coming back, so that they need no walk.
 *
 * A return address and its place on the stack mostly stand for one stack. Once they have led to the
 * same one several times running, its words are copied here. They are then only a guess: each use
 * compares them all, as stack/walk.h does and in the same order, so it is as exact and as safe. */
#ifndef HEAPLEDGER_STACK_REPEATS_H
#define HEAPLEDGER_STACK_REPEATS_H

#include "common/format/packed.h"
#include "common/os/arithmetic.h"
#include "stack/walk.h"

enum { REPEAT_SITE_BITS = 9, REPEAT_WORDS = 4096 };

typedef struct {
  const uintptr_t *slot;
  uintptr_t value;
} CopiedWord;

typedef struct {
  uint64_t hash;
  uintptr_t wanted_bp;
  const CopiedWord *last; /* Of `outer`. */
  uint32_t unloads;       /* As the walker's. */
  uint32_t number;        /* Of its slot in the dictionary. */
  CopiedWord first;
  CopiedWord outer[]; /* Innermost first, up to one that never matches. */
} CopiedStack;

typedef struct {
  const CopiedStack *copy; /* Or NULL. */
  uint32_t last_hash, streak;
} RepeatSite;

/* All zeros at first. */
typedef struct {
  size_t used_words;
  RepeatSite sites[1 << REPEAT_SITE_BITS];
  CopiedWord words[REPEAT_WORDS];
} Repeats;

ALWAYS_INLINE RepeatSite *repeats_site(Repeats *repeats, Caller caller) {
  uint64_t key = caller_address(caller) ^ (uint64_t)(uintptr_t)caller_sp(caller) << 16;
  return &repeats->sites[hashed_place(key, REPEAT_SITE_BITS)];
}

ALWAYS_INLINE const CopiedWord *first_changed_copy(const CopiedWord *word) {
  for (;; word += 4) {
    if (unlikely(*word[0].slot != word[0].value)) return word;
    if (unlikely(*word[1].slot != word[1].value)) return word + 1;
    if (unlikely(*word[2].slot != word[2].value)) return word + 2;
    if (unlikely(*word[3].slot != word[3].value)) return word + 3;
  }
}

/* The copy of the caller's stack, or NULL. */
ALWAYS_INLINE const CopiedStack *repeats_find(RepeatSite *site, Caller caller) {
  const CopiedStack *copy = site->copy;
  if (!copy) return NULL;
  if (likely(copy->unloads == atomic_load_explicit(&this_process.unloads, memory_order_relaxed) &&
             copy->first.slot == caller_sp(caller) - 1 &&
             copy->first.value == caller_address(caller) &&
             (!copy->wanted_bp || copy->wanted_bp == caller.bp) &&
             first_changed_copy(copy->outer) == copy->last))
    return copy;
  site->copy = NULL;
  site->streak = 0;
  return NULL;
}

void repeats_copy(Repeats *repeats, RepeatSite *site, const Walker *walker, Caller caller,
                  uint32_t number);

/* For a test build: walks after all, and traps if that finds another stack. */
static inline void repeats_verify(const CopiedStack *copy, Walker *walker, Caller caller) {
  walker_walk(walker, caller);
  if (walker->unloads == copy->unloads && walker->innermost->hash != copy->hash) __builtin_trap();
}

/* Follows a walk from `caller`. */
ALWAYS_INLINE void repeats_note(Repeats *repeats, RepeatSite *site, const Walker *walker,
                                Caller caller, uint32_t number) {
  enum { STREAK_TO_COPY = 8 }; /* Copying then adds little, even if no copy is ever used. */
  uint32_t hash = (uint32_t)walker->innermost->hash;
  site->streak = (uint32_t)choose(site->last_hash == hash, site->streak + 1, 0);
  site->last_hash = hash;
  if (unlikely(site->streak == STREAK_TO_COPY)) repeats_copy(repeats, site, walker, caller, number);
}

#endif
