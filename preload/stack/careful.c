#include "stack/careful.h"

#include "host/loader.h"
#include "stack/frame_pointer.h"
#include "stack/generated.h"
#include "stack/unwinder.h"

const uintptr_t never_matches = 1;

/* Generated code that a signal has interrupted may be between two frames. */
static bool is_code(const WalkPosition *at) {
  if (loader_module_at(at->ip - 1).handle) return true;
  return at->value && made_a_call(at) &&
         (rules_known(at->ip).kind != RULE_UNKNOWN || follows_a_call(at->ip));
}

FreshWord *end_with(FreshWord *next, uint32_t frame) {
  *next = (FreshWord){.slot = &never_matches, .rule = {.kind = RULE_LAST, .frame = frame}};
  return next + 1;
}

/* A frame that steps by a simple rule, in the form of the general one. */
static StepProgram as_program(StepRule rule) {
  int32_t base = rule.kind == RULE_FROM_SP ? BASE_SP : BASE_BP;
  int32_t end = (int32_t)rule.words * WORD;
  return (StepProgram){
      .load_count = 2,
      .loads = {{base, end - WORD}, {base, end - (int32_t)rule.bp_depth * WORD}},
      .sp = {base, end + RULE_GAP(rule) * WORD},
      .bp = {.base = rule.bp_depth == BP_UNCHANGED ? BASE_BP : BASE_FIRST_LOAD + 1}};
}

/* Steps with every read guarded. Returns false if the stack ends here. */
static bool run_program(Walker *walker, WalkPosition *at, const StepProgram *program,
                        bool keep_loads) {
  uintptr_t bases[BASE_FIRST_LOAD + MAX_STEP_LOADS] = {at->sp, at->bp};
  uintptr_t addresses[MAX_STEP_LOADS] = {0};
  for (int i = 0; i < program->load_count; i++) {
    addresses[i] = bases[program->loads[i].base] + program->loads[i].offset;
    if (!readable_word(&walker->readable, addresses[i])) {
      at->next = end_with(at->next, FRAME_CUT);
      return false;
    }
    bases[BASE_FIRST_LOAD + i] = *(const uintptr_t *)addresses[i];
  }
  at->slot = (const uintptr_t *)addresses[program->ip_load];
  at->value = bases[BASE_FIRST_LOAD + program->ip_load];
  at->ip = arch_unsigned(at->value) + program->interrupted;
  at->sp = bases[program->sp.base] + program->sp.offset;
  at->note = sp_note(at->sp);
  at->bp = bases[program->bp.base] + program->bp.offset;
  /* What lies past the top of a coroutine's stack may be unmapped by the next walk. */
  if (!is_code(at)) {
    at->next = end_with(at->next, at->value ? FRAME_UNKNOWN_CODE : NOT_A_FRAME);
    return false;
  }
  for (int i = 0; i < program->load_count; i++) {
    readable_note(&walker->readable, addresses[i]);
    if (keep_loads && i != program->ip_load)
      *at->next++ = (FreshWord){.slot = (const uintptr_t *)addresses[i],
                                .value = bases[BASE_FIRST_LOAD + i],
                                .rule = {.kind = RULE_LAST, .frame = NOT_A_FRAME}};
  }
  return true;
}

typedef struct {
  FreshWord *first, *next;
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

/* Starts over and lets the unwinder take every step, as for the loader's lazy-binding trampoline.
 */
static NOINLINE FreshWord *walk_with_all_registers(Walker *walker, FreshWord *so_far) {
  Registers registers = {0};
  arch_get_registers(&registers);
  Collector collector = {.first = walker->fresh,
                         .next = walker->fresh,
                         .caller_sp = noted_sp(walker->fresh->slot, walker->fresh->sp)};
  bool whole = unwinder_walk(&registers, collect, &collector);
  if (collector.next == collector.first) return end_with(so_far, FRAME_CUT);
  bool marked = collector.next[-1].rule.frame < FRAME_FIRST_DEFINED;
  return whole || marked ? collector.next : end_with(collector.next, FRAME_CUT);
}

static bool step_simply(Walker *walker, WalkPosition *at, StepRule rule) {
  uintptr_t return_slot = at->sp - WORD;
  StepProgram program = as_program(rule);
  if (!run_program(walker, at, &program, false)) return false;
  readable_note_frame(&walker->readable, return_slot, at->sp);
  return true;
}

static bool step_without_table(Walker *walker, WalkPosition *at, StepRule rule) {
  bool stepped = frame_pointer_step(&walker->readable, at, rule);
  /* The words that led to the goroutine are not kept, so no later walk may reuse this step. */
  if (!stepped || rule.kind == RULE_GO_SWITCH)
    at->next = end_with(at->next, stepped ? NOT_A_FRAME : FRAME_CUT);
  return stepped;
}

static StepRule rule_at(const WalkPosition *at) {
  StepRule rule = rules_get(at->ip);
  if (rule.kind == RULE_FRAME_POINTER && generated_check()) rule = rules_get(at->ip);
  return rule.frame == FRAME_UNKNOWN_CODE && is_code(at) ? generated_rule(at->ip) : rule;
}

/* Code with a frame pointer may save registers above its record, so that does not tell its caller's
 * SP. If the caller keeps a frame pointer too, then that points at where it saved the one before.
 */
static bool find_sp_by_bp(WalkPosition *at, StepRule rule) {
  enum { MOST_SAVED_BYTES = 512 };
  StepProgram program = rule.kind == RULE_PROGRAM ? *rules_program(rule) : as_program(rule);
  if (program.sp.base != BASE_SP) return true;
  if (program.bp.base < BASE_FIRST_LOAD) return false;
  uintptr_t sp = at->bp - program.loads[program.bp.base - BASE_FIRST_LOAD].offset;
  if (sp - at->sp > MOST_SAVED_BYTES) return false;
  at->sp = sp;
  at->next[-1].rule.kind |= RULE_MAY_USE_BP;
  return true;
}

bool step_carefully(Walker *walker, WalkPosition *at) {
  StepRule rule = rule_at(at);
  if (!at->value) rule.frame = NOT_A_FRAME; /* Some coroutine libraries end their stacks so. */
  *at->next++ = (FreshWord){at->slot, at->value, at->bp, rule, at->note};
  bool needs_sp = rule.kind == RULE_FROM_SP || rule.kind == RULE_PROGRAM;
  if (needs_sp && !noted_sp(at->slot, at->note) && !find_sp_by_bp(at, rule)) {
    at->next = end_with(at->next, FRAME_CUT);
    return false;
  }
  if (rule.kind & RULE_IS_SIMPLE) return step_simply(walker, at, rule);
  if (rule.kind & RULE_HAS_NO_TABLE) return step_without_table(walker, at, rule);
  if (rule.kind == RULE_PROGRAM) return run_program(walker, at, rules_program(rule), true);
  if (rule.kind == RULE_ALL_REGISTERS) at->next = walk_with_all_registers(walker, at->next);
  return false;
}
