#include "stack/walk.h"

#include "common/format/packed.h"
#include "stack/careful.h"

/* Far from every frame number, which is mixed into it. */
#define HASH_SEED UINT64_C(0x9e3779b97f4a7c15)

static KeptWord *no_frames(Walker *walker) { return walker->words + SENTINEL_WORDS - 1; }

void walker_init(Walker *walker) {
  walker->words[0].slot = (const uintptr_t *)UINTPTR_MAX; /* Ends every search. */
  *no_frames(walker) =
      (KeptWord){.slot = &never_matches, .hash = HASH_SEED}; /* Ends every check. */
  walker->innermost = walker->untouched = no_frames(walker);
  walker->unloads = this_process.unloads;
  walker->readable.low = walker->readable.high = SMALLEST_PAGE_BYTES;
}

/* The first word outside `word` that has changed; or the sentinel, if none has. */
ALWAYS_INLINE KeptWord *first_changed(KeptWord *word) {
  for (;; word -= 4) {
    if (unlikely(*word[-1].slot != word[-1].value)) return word - 1;
    if (unlikely(*word[-2].slot != word[-2].value)) return word - 2;
    if (unlikely(*word[-3].slot != word[-3].value)) return word - 3;
    if (unlikely(*word[-4].slot != word[-4].value)) return word - 4;
  }
}

/* Whether the last stack can be reused from this frame on. `*old` is the innermost word that could
 * still match, and moves outwards. */
ALWAYS_INLINE bool meets_last_stack(Walker *walker, KeptWord **old, const WalkPosition *at) {
  KeptWord *word = *old;
  while ((uintptr_t)word->slot < (uintptr_t)at->slot) word--;
  *old = word;
  if (((uintptr_t)word->slot ^ (uintptr_t)at->slot) | (word->value ^ at->value)) return false;
  if (noted_sp(at->slot, word->sp) != noted_sp(at->slot, at->note)) return false;
  if (word->wanted_bp && word->wanted_bp != at->bp) return false;
  KeptWord *changed = first_changed(word);
  if (likely(changed == no_frames(walker))) return true;
  *old = changed;
  return false;
}

/* Takes simple steps from a frame that made a call. Returns true on meeting the last stack, and
 * false at a frame that needs more care. */
ALWAYS_INLINE bool step_quickly(Walker *walker, WalkPosition *at, KeptWord **old) {
  const RuleTable *table = atomic_load_explicit(&rule_table, memory_order_acquire);
  uint64_t mask = table->mask;
  while (!meets_last_stack(walker, old, at)) {
    StepRule rule = rules_find(table, mask, arch_unsigned(at->value));
    const uintptr_t *sp = (const uintptr_t *)noted_sp(at->slot, at->note);
    if (unlikely(rule.kind != RULE_FROM_SP)) {
      if (rule.kind != RULE_FROM_BP) return false;
      sp = (const uintptr_t *)at->bp;
    }
    const uintptr_t *slot = sp + rule.words - 1;
    const uintptr_t *bp_slot = slot + 1 - rule.bp_depth;
    if (unlikely((uintptr_t)slot > walker->readable.high - WORD ||
                 (uintptr_t)bp_slot < walker->readable.low || bp_slot > slot ||
                 at->next >= walker->fresh + MAX_FRESH))
      return false;
    *at->next++ = (FreshWord){at->slot, at->value, at->bp, rule, at->note};
    at->slot = slot;
    at->note = sp_note((uintptr_t)(slot + 1 + RULE_GAP(rule)));
    at->value = *slot; // NOLINT(clang-analyzer-core.NullDereference): it is in readable pages.
    at->bp = choose(rule.bp_depth == BP_UNCHANGED, at->bp, *bp_slot);
  }
  return true;
}

/* Goes on from where step_quickly() gave up, and returns what find_fresh() does. */
static NOINLINE FreshWord *find_rest(Walker *walker, WalkPosition *at, KeptWord **reused) {
  do {
    at->ip = arch_unsigned(at->value);
    at->sp = least_sp(at);
    do {
      bool full = at->next >= walker->fresh + MAX_FRESH;
      if (full || !step_carefully(walker, at)) {
        *reused = no_frames(walker);
        return full ? end_with(at->next, FRAME_CUT) : at->next;
      }
    } while (!made_a_call(at));
  } while (!step_quickly(walker, at, reused));
  return at->next;
}

/* Fills `fresh` and returns its end. `*reused` is the innermost word of the last stack that may be
 * reused, and becomes the innermost that was. */
ALWAYS_INLINE FreshWord *find_fresh(Walker *walker, FreshWord first, KeptWord **reused) {
  WalkPosition at = {.slot = first.slot,
                     .value = first.value,
                     .bp = first.bp,
                     .next = walker->fresh,
                     .note = first.sp};
  if (likely(step_quickly(walker, &at, reused))) return at.next;
  /* Copies, so that the originals can stay in registers. */
  WalkPosition rest = at;
  KeptWord *old = *reused;
  FreshWord *end = find_rest(walker, &rest, &old);
  *reused = old;
  return end;
}

/* Puts the fresh words on top of `word`, and returns the innermost. */
ALWAYS_INLINE KeptWord *add_fresh(KeptWord *word, const FreshWord *first, const FreshWord *end) {
  uint64_t hash = word->hash;
  uint32_t depth = word->depth;
  uintptr_t wanted_bp = word->wanted_bp;
  while (end > first) {
    const FreshWord *fresh = --end;
    if (unlikely(wanted_bp) && fresh->rule.bp_depth > BP_UNCHANGED) {
      const uintptr_t *bp_slot = word->slot + 1 - fresh->rule.bp_depth;
      *++word = (KeptWord){bp_slot, wanted_bp, 0, hash, NOT_A_FRAME, depth, sp_note(0)};
      wanted_bp = 0;
    }
    if (unlikely(fresh->rule.kind & RULE_MAY_USE_BP)) wanted_bp = fresh->bp;
    uint32_t frame = fresh->rule.frame;
    if (likely(frame != NOT_A_FRAME)) {
      hash = __builtin_bswap64((hash ^ frame) * UINT64_C(0xd6e8feb86659fd93));
      depth++;
    }
    *++word = (KeptWord){fresh->slot, fresh->value, wanted_bp, hash, frame, depth, fresh->sp};
  }
  return word;
}

/* Keeps the innermost MAX_STACK_FRAMES of a stack that has turned out deeper. */
static NOINLINE void walk_deep(Walker *walker, FreshWord *end, const KeptWord *reused) {
  KeptWord *none = no_frames(walker);
  if (reused != none) end = find_fresh(walker, *walker->fresh, &none);
  uint32_t frames = 0;
  for (FreshWord *fresh = walker->fresh; fresh < end; fresh++)
    if (fresh->rule.frame != NOT_A_FRAME && fresh->rule.frame >= FRAME_FIRST_DEFINED &&
        ++frames > MAX_STACK_FRAMES)
      end = end_with(fresh, FRAME_CUT);
  walker->untouched = no_frames(walker);
  walker->innermost = add_fresh(no_frames(walker), walker->fresh, end);
}

/* Where a call leaves its return address in a register, the slot is never read: only a word that
 * lies outside another is checked, and this one gets there only by meeting a real slot. */
ALWAYS_INLINE FreshWord first_word(Caller caller) {
  return (FreshWord){.slot = caller_sp(caller) - 1,
                     .value = caller_address(caller),
                     .bp = caller.bp,
                     .sp = sp_note((uintptr_t)caller_sp(caller))};
}

void walker_walk(Walker *walker, Caller caller) {
  if (unlikely(!walker_is_current(walker))) walker_init(walker);

  KeptWord *reused = walker->innermost;
  FreshWord *end = find_fresh(walker, first_word(caller), &reused);
  size_t count = (size_t)(end - walker->fresh);
  if (unlikely(reused + count > walker->words + MAX_STACK_FRAMES) && count &&
      (reused->depth + count > MAX_STACK_FRAMES ||
       reused + 2 * count >= walker->words + MAX_WORDS)) {
    walk_deep(walker, end, reused);
  } else {
    walker->untouched = reused < walker->untouched ? reused : walker->untouched;
    walker->innermost = add_fresh(reused, walker->fresh, end);
  }
  if (VERIFY_STACKS) walker_verify(walker, caller);
}
