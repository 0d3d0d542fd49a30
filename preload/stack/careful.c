#include "stack/careful.h"

#include "host/loader.h"
#include "stack/unwinder.h"

const uintptr_t never_matches = 1;

static bool is_code(uintptr_t ip) { return loader_module_at(ip - 1).handle != NULL; }

FreshWord *end_with(FreshWord *next, uint32_t frame) {
  *next = (FreshWord){.slot = &never_matches, .rule = {.kind = RULE_LAST, .frame = frame}};
  return next + 1;
}

/* A frame that steps by a simple rule, in the form of the general one. */
static StepProgram as_program(StepRule rule) {
  Term sp = {rule.kind == RULE_FROM_SP ? BASE_SP : BASE_BP, (int32_t)rule.words * WORD};
  return (StepProgram){
      .load_count = 2,
      .loads = {{sp.base, sp.offset - WORD}, {sp.base, sp.offset - (int32_t)rule.bp_depth * WORD}},
      .sp = sp,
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
  at->ip = at->value + program->interrupted;
  at->sp = bases[program->sp.base] + program->sp.offset;
  at->bp = bases[program->bp.base] + program->bp.offset;
  /* What lies past the top of a coroutine's stack may be unmapped by the next walk. */
  if (!is_code(at->ip)) {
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
                         .caller_sp = (uintptr_t)(walker->fresh->slot + 1)};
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

bool step_carefully(Walker *walker, WalkPosition *at) {
  StepRule rule = rules_get(at->ip);
  if (!at->value) rule.frame = NOT_A_FRAME; /* Some coroutine libraries end their stacks so. */
  *at->next++ = (FreshWord){at->slot, at->value, at->bp, rule};
  if (rule.kind & RULE_IS_SIMPLE) return step_simply(walker, at, rule);
  if (rule.kind == RULE_PROGRAM) return run_program(walker, at, rules_program(rule), true);
  if (rule.kind == RULE_ALL_REGISTERS) at->next = walk_with_all_registers(walker, at->next);
  return false;
}
