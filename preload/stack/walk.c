#include "stack/walk.h"

#include "os/sys.h"
#include "stack/unwinder.h"

#include <dlfcn.h>

enum { WORD = sizeof(uintptr_t) };

/* As a word's slot, with any other value, it makes a check fail. Its address is below all stacks.
 */
static const uintptr_t never_matches = 1;

/* Where a walk stands: at the frame that `ip` returns into. */
typedef struct {
  const uintptr_t *slot; /* Where `value` was read. */
  uintptr_t value;
  uintptr_t ip; /* `value`, plus one if the frame was interrupted rather than calling. */
  uintptr_t sp, bp;
  Fresh *next;
} Position;

static Word *no_frames(Walker *walker) { return walker->words + SENTINEL_WORDS - 1; }

void walker_init(Walker *walker) {
  walker->words[0].slot = (const uintptr_t *)UINTPTR_MAX;         /* Ends every search. */
  *no_frames(walker) = (Word){.slot = &never_matches, .hash = 1}; /* Ends every check. */
  walker->innermost = walker->untouched = no_frames(walker);
  walker->unloads = live.unloads;
}

/* ---- Reading the stack: unwind information can be wrong, and BP can be anything ------------- */

ALWAYS_INLINE bool is_stack_page(const Walker *walker, uintptr_t address) {
  uintptr_t page = address >> PAGE_SHIFT;
  return walker->stack_pages[page % KNOWN_PAGES] == ~page;
}

static bool can_read(const Walker *walker, uintptr_t address) {
  return address % WORD == 0 && (is_stack_page(walker, address) || sys_is_readable(address));
}

static void note_stack_page(Walker *walker, uintptr_t address) {
  uintptr_t page = address >> PAGE_SHIFT;
  walker->stack_pages[page % KNOWN_PAGES] = ~page;
}

static bool is_code(uintptr_t ip) {
  struct dl_find_object object;
  return _dl_find_object((void *)(ip - 1), &object) == 0;
}

/* ---- The uncommon steps -------------------------------------------------------------------- */

/* Ends a stack in a way that no later walk reuses. */
static Fresh *end_with(Fresh *next, uint32_t frame) {
  *next = (Fresh){.slot = &never_matches, .rule = {.kind = RULE_LAST, .frame = frame}};
  return next + 1;
}

/* A frame that steps by a simple rule, in the form of the general one. */
static StepProgram as_program(Rule rule) {
  Term sp = {rule.kind == RULE_FROM_SP ? BASE_SP : BASE_BP, (int32_t)rule.words * WORD};
  return (StepProgram){
      .load_count = rule.bp_depth ? 2 : 1,
      .loads = {{sp.base, sp.offset - WORD}, {sp.base, sp.offset - (int32_t)rule.bp_depth * WORD}},
      .sp = sp,
      .bp = {.base = rule.bp_depth ? BASE_FIRST_LOAD + 1 : BASE_BP}};
}

/* Steps with every read guarded. Returns false if the stack ends here. */
static bool run_program(Walker *walker, Position *at, const StepProgram *program, bool keep_loads) {
  uintptr_t bases[BASE_FIRST_LOAD + MAX_STEP_LOADS] = {at->sp, at->bp};
  uintptr_t addresses[MAX_STEP_LOADS] = {0};
  for (int i = 0; i < program->load_count; i++) {
    addresses[i] = bases[program->loads[i].base] + program->loads[i].offset;
    if (!can_read(walker, addresses[i])) {
      at->next = end_with(at->next, FRAME_CUT);
      return false;
    }
    bases[BASE_FIRST_LOAD + i] = *(const uintptr_t *)addresses[i];
  }
  at->slot = (const uintptr_t *)addresses[program->ip_load];
  at->value = bases[BASE_FIRST_LOAD + program->ip_load];
  at->ip = at->value + program->interrupted;
  at->sp = bases[program->sp.base] + program->sp.offset;
  at->bp = bases[program->bp.base] + program->bp.offset;
  /* What lies past the top of a coroutine's stack may be unmapped by the next walk. */
  if (!is_code(at->ip)) {
    at->next = end_with(at->next, at->value ? FRAME_UNKNOWN_CODE : NOT_A_FRAME);
    return false;
  }
  for (int i = 0; i < program->load_count; i++) {
    note_stack_page(walker, addresses[i]);
    if (keep_loads && i != program->ip_load)
      *at->next++ = (Fresh){.slot = (const uintptr_t *)addresses[i],
                            .value = bases[BASE_FIRST_LOAD + i],
                            .rule = {.kind = RULE_LAST, .frame = NOT_A_FRAME}};
  }
  return true;
}

typedef struct {
  Fresh *first, *next;
  uintptr_t caller_sp;
  int skipped;
} Collector;

static bool collect(void *context, const Registers *registers) {
  Collector *collector = context;
  if (collector->next == collector->first && registers->value[REGISTER_SP] != collector->caller_sp)
    return ++collector->skipped < MAX_STACK_FRAMES; /* One of our own. */
  if (collector->next == collector->first + MAX_STACK_FRAMES) return false;
  uintptr_t ip = registers->value[REGISTER_IP];
  collector->next = end_with(collector->next, rules_get(ip).frame);
  collector->next[-1].value = ip;
  return collector->next[-1].rule.frame >= FRAME_FIRST_DEFINED;
}

/* Starts over and lets libunwind take every step, as for the loader's lazy-binding trampoline. */
static NOINLINE Fresh *walk_with_all_registers(Walker *walker, Fresh *so_far) {
  if (!unwinder_is_ready()) return end_with(so_far, FRAME_CUT);
  Registers registers = {0};
  arch_get_registers(&registers);
  Collector collector = {.first = walker->fresh,
                         .next = walker->fresh,
                         .caller_sp = (uintptr_t)(walker->fresh->slot + 1)};
  bool whole = unwinder_walk(&registers, collect, &collector);
  if (collector.next == collector.first) return end_with(so_far, FRAME_CUT);
  bool marked = collector.next[-1].rule.frame < FRAME_FIRST_DEFINED;
  return whole || marked ? collector.next : end_with(collector.next, FRAME_CUT);
}

/* Steps over the frame that was added last. Returns false if the stack ends here. */
static NOINLINE bool step_carefully(Walker *walker, Position *at) {
  Fresh *frame = at->next - 1;
  if (frame->rule.kind == RULE_UNKNOWN) frame->rule = rules_get(at->ip);
  if (frame->rule.kind == RULE_LAST) {
    if (!at->value) frame->rule.frame = NOT_A_FRAME; /* Some coroutine libraries end stacks so. */
    return false;
  }
  if (frame->rule.kind == RULE_PROGRAM)
    return run_program(walker, at, rules_program(frame->rule), true);
  if (frame->rule.kind == RULE_ALL_REGISTERS) {
    at->next = walk_with_all_registers(walker, at->next);
    return false;
  }
  StepProgram program = as_program(frame->rule);
  return run_program(walker, at, &program, false);
}

/* ---- The walk ------------------------------------------------------------------------------ */

/* The first word outside `word` that has changed; or the sentinel, if none has. */
ALWAYS_INLINE Word *first_changed(Word *word) {
#pragma GCC unroll 4
  for (word--; *word->slot == word->value; word--) continue;
  return word;
}

/* Fills `fresh` and returns its end. `*reused` is the innermost word of the last stack that may be
 * reused, and becomes the innermost that was. */
ALWAYS_INLINE Fresh *find_fresh(Walker *walker, Caller caller, Word **reused) {
  const RuleTable *table = atomic_load_explicit(&rule_table, memory_order_acquire);
  uint64_t mask = table->mask;
  Word *old = *reused;
  const uintptr_t *slot = (const uintptr_t *)caller.sp - 1;
  uintptr_t value = caller.ip;
  uintptr_t ip = caller.ip;
  uintptr_t sp = caller.sp;
  uintptr_t bp = caller.bp;
  Fresh *next = walker->fresh;
  *reused = no_frames(walker);

  while (likely(next < walker->fresh + MAX_FRESH)) {
    while ((uintptr_t)old->slot < sp - WORD) old--;
    if (((uintptr_t)old->slot ^ (sp - WORD)) == 0 && old->value == ip &&
        (!old->wanted_bp || old->wanted_bp == bp)) {
      Word *changed = first_changed(old);
      if (likely(changed == no_frames(walker))) {
        *reused = old;
        return next;
      }
      old = changed;
    }

    Rule rule = rules_find(table, mask, ip);
    *next++ = (Fresh){slot, value, bp, rule};
    uintptr_t caller_sp = (rule.kind == RULE_FROM_BP ? bp : sp) + rule.words * WORD;
    uintptr_t bp_slot = caller_sp - (rule.bp_depth ?: 1) * WORD;
    if (likely((rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_BP) && caller_sp % WORD == 0 &&
               is_stack_page(walker, caller_sp - WORD) && is_stack_page(walker, bp_slot))) {
      sp = caller_sp;
      slot = (const uintptr_t *)sp - 1;
      value = ip = *slot;
      uintptr_t saved_bp = *(const uintptr_t *)bp_slot;
      bp = rule.bp_depth ? saved_bp : bp;
      continue;
    }
    Position at = {slot, value, ip, sp, bp, next};
    if (!step_carefully(walker, &at)) return at.next;
    slot = at.slot, value = at.value, ip = at.ip, sp = at.sp, bp = at.bp, next = at.next;
  }
  return end_with(next, FRAME_CUT);
}

/* Puts the fresh words on top of `word`, and returns the innermost. */
ALWAYS_INLINE Word *add_fresh(Word *word, const Fresh *first, const Fresh *end) {
  uint64_t hash = word->hash;
  uint32_t depth = word->depth;
  uintptr_t wanted_bp = word->wanted_bp;
  while (end > first) {
    const Fresh *fresh = --end;
    Rule rule = fresh->rule;
    if (unlikely(wanted_bp && rule.bp_depth)) {
      const uintptr_t *bp_slot = word->slot + 1 - rule.bp_depth;
      *++word = (Word){bp_slot, wanted_bp, 0, hash, NOT_A_FRAME, depth};
      wanted_bp = 0;
    }
    if (rule.kind == RULE_FROM_BP || rule.kind == RULE_PROGRAM) wanted_bp = fresh->bp;
    if (likely(rule.frame != NOT_A_FRAME)) {
      hash = (hash ^ hash >> 32 ^ rule.frame) * UINT64_C(0xd6e8feb86659fd93) + 1;
      depth++;
    }
    *++word = (Word){fresh->slot, fresh->value, wanted_bp, hash, rule.frame, depth};
  }
  return word;
}

/* Keeps the innermost MAX_STACK_FRAMES of a stack that has turned out deeper. */
static NOINLINE void walk_deep(Walker *walker, Caller caller, Fresh *end, const Word *reused) {
  Word *none = no_frames(walker);
  if (reused != none) end = find_fresh(walker, caller, &none);
  uint32_t frames = 0;
  for (Fresh *fresh = walker->fresh; fresh < end; fresh++)
    if (fresh->rule.frame != NOT_A_FRAME && fresh->rule.frame >= FRAME_FIRST_DEFINED &&
        ++frames > MAX_STACK_FRAMES)
      end = end_with(fresh, FRAME_CUT);
  walker->untouched = no_frames(walker);
  walker->innermost = add_fresh(no_frames(walker), walker->fresh, end);
}

void walker_walk(Walker *walker, Caller caller) {
  uint32_t unloads = atomic_load_explicit(&live.unloads, memory_order_relaxed);
  if (unlikely(unloads != walker->unloads)) walker_init(walker);

  Word *reused = walker->innermost;
  Fresh *end = find_fresh(walker, caller, &reused);
  size_t count = (size_t)(end - walker->fresh);
  if (unlikely(reused->depth + count > MAX_STACK_FRAMES ||
               reused + 2 * count >= walker->words + MAX_WORDS)) {
    walk_deep(walker, caller, end, reused);
  } else {
    if (reused < walker->untouched) walker->untouched = reused;
    walker->innermost = add_fresh(reused, walker->fresh, end);
  }
  if (VERIFY_STACKS) walker_verify(walker, caller);
}
