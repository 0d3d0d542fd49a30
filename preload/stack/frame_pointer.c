#include "stack/frame_pointer.h"

#include "code_cpu.h"
#include "common/os/sys.h"
#include "file/kernel_copy.h"
#include "host/host.h"
#include "stack/generated.h"
#include "stack/runtimes.h"

enum {
  MAX_FRAME_BYTES = 1 << 20,
  MOST_SEARCHED_WORDS = 256,
};

static CallKind call_before(uintptr_t ip) {
  uint8_t code[LONGEST_CALL_BYTES];
  readable_copy(code, ip - sizeof code, sizeof code);
  return cpu_call_before(code + sizeof code);
}

bool follows_a_call(uintptr_t ip) { return call_before(ip) != CALL_NONE; }

/* Data can point to where another stack once was, so only the run of pages that SP is in counts. */
static bool is_on_stack(const ReadablePages *readable, uintptr_t sp, uintptr_t address) {
  return (sp - WORD) >> SMALLEST_PAGE_SHIFT == address >> SMALLEST_PAGE_SHIFT ||
         (readable->low < sp && address < readable->high);
}

static bool lies_just_above(uintptr_t sp, uintptr_t bp) {
  return bp % WORD == 0 && bp - sp <= MAX_FRAME_BYTES;
}

/* Just above a stack may lie a mapping that another thread is taking away. */
static bool read_record(const ReadablePages *readable, uintptr_t sp, uintptr_t bp,
                        FrameRecord *record) {
  if (!lies_just_above(sp, bp)) return false;
  if (!is_on_stack(readable, sp, bp + WORD)) return kernel_copy(record, bp, sizeof *record);
  *record = *(const FrameRecord *)bp;
  return true;
}

/* An interpreter pushes an address of its own and jumps, so it is known only by its own callers. */
static bool leads_to_a_call(const ReadablePages *readable, uintptr_t bp, FrameRecord record) {
  for (int frames = 0; frames < MAX_STACK_FRAMES; frames++) {
    uintptr_t ip = arch_unsigned(record.return_address);
    if (rules_known(ip).kind != RULE_UNKNOWN || follows_a_call(ip)) return true;
    uintptr_t sp = bp + sizeof record;
    bp = record.caller_bp;
    if (loader_module_at(ip - 1).handle || !sys_is_readable(ip) ||
        !read_record(readable, sp, bp, &record))
      break;
  }
  return false;
}

/* Stacks are full of pointers to globals, and reading what precedes one takes system calls. An
 * entry holds until a module is unloaded. */
static bool follows_an_indirect_call(uintptr_t word) {
  enum { ENTRIES = 509, ADDRESS_BITS = 48 };
  static _Atomic uintptr_t those_that_do_not[ENTRIES];
  _Atomic uintptr_t *entry = &those_that_do_not[word % ENTRIES];
  uintptr_t key = word ^ (uintptr_t)this_process.unloads << ADDRESS_BITS;
  if (atomic_load_explicit(entry, memory_order_relaxed) == key) return false;
  if (call_before(word) == CALL_INDIRECT) return true;
  atomic_store_explicit(entry, key, memory_order_relaxed);
  return false;
}

/* What the C library, the loader and we have left on the stack is passed over. */
static bool could_be_the_caller(uintptr_t word) {
  if (span_has(host.recorder, word) || span_has(host.loader, word)) return false;
  LoadedModule module = loader_module_at(word - 1);
  if (!module.handle || span_has(module.span, (uintptr_t)real.on_exit)) return false;
  return !(rules_known(word).kind & RULE_HAS_NO_TABLE) && follows_an_indirect_call(word) &&
         !(rules_get(word).kind & RULE_HAS_NO_TABLE);
}

/* Code that leaves BP alone, or points it at some outer frame, would seem to be called from there.
 * Its real caller's address then lies nearer, after a call through a pointer. */
static bool has_nearer_caller(const ReadablePages *readable, uintptr_t sp, uintptr_t bp) {
  for (uintptr_t at = sp; at < bp && at - sp < (uintptr_t)MOST_SEARCHED_WORDS * WORD; at += WORD)
    if (!(is_on_stack(readable, sp, at) || sys_is_readable(at)) ||
        could_be_the_caller(arch_unsigned(*(const uintptr_t *)at)))
      return true;
  return false;
}

static StepRule rule_of_caller(const ReadablePages *readable, uintptr_t bp, FrameRecord record) {
  uintptr_t ip = arch_unsigned(record.return_address);
  StepRule rule = rules_known(ip);
  if (likely(rule.kind != RULE_UNKNOWN) || !leads_to_a_call(readable, bp, record)) return rule;
  rule = rules_get(ip);
  return rule.frame == FRAME_UNKNOWN_CODE ? generated_rule(ip) : rule;
}

static void return_through(WalkPosition *at, const uintptr_t *slot, uintptr_t bp) {
  at->slot = slot;
  at->value = *slot;
  at->ip = arch_unsigned(*slot);
  at->sp = (uintptr_t)(slot + 1);
  at->note = sp_note(0);
  at->bp = bp;
}

static bool step_if_likely(ReadablePages *readable, WalkPosition *at) {
  FrameRecord copy;
  if (!read_record(readable, at->sp, at->bp, &copy)) return false;
  StepRule caller = rule_of_caller(readable, at->bp, copy);
  if (caller.kind == RULE_UNKNOWN ||
      (!(caller.kind & RULE_HAS_NO_TABLE) && has_nearer_caller(readable, at->sp, at->bp)))
    return false;
  const FrameRecord *record = (const FrameRecord *)at->bp;
  if ((uintptr_t)(record + 1) > readable->high || at->sp <= readable->low)
    readable_note_frame(readable, at->sp - WORD, (uintptr_t)(record + 1));
  return_through(at, &record->return_address, record->caller_bp);
  return true;
}

/* ---- Go -------------------------------------------------------------------------------------- */

/* Go never unmaps the memory that goroutines and their stacks are in. */
static bool read_go_word(ReadablePages *readable, uintptr_t address, uintptr_t *value) {
  if (!readable_word(readable, address)) return false;
  readable_note(readable, address);
  *value = *(const uintptr_t *)address;
  return true;
}

static bool return_to_go(ReadablePages *readable, WalkPosition *at, uintptr_t slot, uintptr_t bp) {
  uintptr_t ip = 0;
  if (!read_go_word(readable, slot, &ip) ||
      (rules_known(ip).kind == RULE_UNKNOWN && !*runtimes_go_function(ip - 1).name))
    return false;
  return_through(at, (const uintptr_t *)slot, bp);
  return true;
}

/* Of a frame pointer into a stack that Go has moved since, only the low bits still hold. */
static uintptr_t on_present_stack(uintptr_t sp, uintptr_t bp) {
  enum { SMALLEST_STACK_BYTES = 2048 }; /* Each is aligned to that. */
  return sp + (bp - sp) % SMALLEST_STACK_BYTES;
}

static bool return_by_record(ReadablePages *readable, WalkPosition *at, uintptr_t bp) {
  uintptr_t caller_bp = 0;
  return lies_just_above(at->sp, bp) && read_go_word(readable, bp, &caller_bp) &&
         return_to_go(readable, at, bp + offsetof(FrameRecord, return_address), caller_bp);
}

static bool step_in_go(ReadablePages *readable, WalkPosition *at) {
  return (GO_LEAVES_BP_STALE && return_by_record(readable, at, on_present_stack(at->sp, at->bp))) ||
         return_by_record(readable, at, at->bp);
}

/* A callback into Go may have moved the goroutine's stack since BP was saved. Before Go 1.21
 * asmcgocall has no frame on x86-64, and BP is its caller's. */
static bool step_to_goroutine(ReadablePages *readable, WalkPosition *at, unsigned saved_at) {
  enum { STACK_TOP_OFFSET = WORD };
  uintptr_t saved = at->sp + (uintptr_t)saved_at * WORD;
  uintptr_t goroutine = 0;
  uintptr_t depth = 0;
  uintptr_t top = 0;
  if (!read_go_word(readable, saved, &goroutine) ||
      !read_go_word(readable, saved + (intptr_t)GO_DEPTH_WORD * WORD, &depth) ||
      !read_go_word(readable, goroutine + STACK_TOP_OFFSET, &top))
    return false;
  at->sp = top - depth;
  if (GO_SAVES_BP && !read_go_word(readable, at->sp - WORD, &at->bp)) return false;
  at->bp = on_present_stack(at->sp, at->bp);
  return at->bp == at->sp ? step_in_go(readable, at) : return_to_go(readable, at, at->sp, at->bp);
}

bool frame_pointer_step(ReadablePages *readable, WalkPosition *at, StepRule rule) {
  switch (rule.kind) {
  case RULE_FRAME_POINTER: return made_a_call(at) && step_if_likely(readable, at);
  case RULE_GO_FRAME: return made_a_call(at) && step_in_go(readable, at);
  case RULE_GO_SWITCH: return made_a_call(at) && step_to_goroutine(readable, at, rule.words);
  default: return false;
  }
}
