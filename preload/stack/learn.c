#include "stack/learn.h"

#include "stack/unwinder.h"

/* A made-up value is no valid address, and names its base in its high bits. Offsets move it around
 * the middle of the base's range. It is aligned, since the unwinder reads whole words. */
enum { BASE_SHIFT = 40, BASE_OTHER = 100, WORD = sizeof(uintptr_t) };
#define MADE_UP (UINT64_C(1) << 63)

static uintptr_t made_up(int base) {
  return MADE_UP | (uintptr_t)base << BASE_SHIFT | UINT64_C(1) << (BASE_SHIFT - 1);
}

/* Its base is BASE_OTHER unless it is whole words away from a base that a rule can use. */
static Term term_of(uintptr_t value) {
  uint64_t base = (value ^ MADE_UP) >> BASE_SHIFT;
  if (base >= BASE_FIRST_LOAD + MAX_STEP_LOADS) return (Term){.base = BASE_OTHER};
  int64_t offset = (int64_t)(value - made_up((int)base));
  if (offset != (int32_t)offset || offset % WORD) return (Term){.base = BASE_OTHER};
  return (Term){(int32_t)base, (int32_t)offset};
}

static bool same_term(Term a, Term b) { return a.base == b.base && a.offset == b.offset; }

static bool read_made_up(void *context, uintptr_t address, uintptr_t *value) {
  StepProgram *program = context;
  Term term = term_of(address);
  int load = 0;
  while (load < program->load_count && !same_term(program->loads[load], term)) load++;
  if (term.base == BASE_OTHER || load == MAX_STEP_LOADS) return false;
  if (load == program->load_count) program->loads[program->load_count++] = term;
  *value = made_up(BASE_FIRST_LOAD + load);
  return true;
}

/* How many words below the caller's SP `value` was loaded from, or 0 if it was not. */
static int32_t depth_of(const StepProgram *program, Term value) {
  if (value.base < BASE_FIRST_LOAD || value.offset) return 0;
  Term address = program->loads[value.base - BASE_FIRST_LOAD];
  bool below = address.base == program->sp.base && address.offset < program->sp.offset;
  return below ? (int32_t)(((int64_t)program->sp.offset - address.offset) / WORD) : 0;
}

static StepRule simplest_rule(const StepProgram *program, Term next_ip) {
  int32_t gap = depth_of(program, next_ip) - 1;
  int32_t words = program->sp.offset / WORD - gap;
  bool keeps_bp = same_term(program->bp, (Term){.base = BASE_BP});
  int32_t bp_depth = keeps_bp ? BP_UNCHANGED : depth_of(program, program->bp) - gap;
  bool bp_is_simple = keeps_bp || (bp_depth > BP_UNCHANGED && bp_depth < 1 << RULE_BP_BITS);
  if (program->sp.base >= BASE_FIRST_LOAD || words <= 0 || words >= 1 << RULE_WORDS_BITS ||
      gap < 0 || gap > MOST_GAP_WORDS || program->interrupted || !bp_is_simple)
    return (StepRule){.kind = RULE_PROGRAM};
  return (StepRule){.kind = program->sp.base == BASE_SP ? RULE_FROM_SP : RULE_FROM_BP,
                    .words = (uint32_t)words,
                    .bp_depth = (uint32_t)bp_depth,
                    RULE_WITH_GAP((uint32_t)gap)};
}

StepRule learn_rule(uintptr_t ip, StepProgram *program) {
  Registers registers;
  for (int i = 0; i < REGISTER_COUNT; i++) registers.value[i] = made_up(BASE_OTHER);
  registers.value[REGISTER_SP] = made_up(BASE_SP);
  registers.value[REGISTER_BP] = made_up(BASE_BP);
  registers.value[REGISTER_IP] = ip - 1;

  *program = (StepProgram){0};
  uint64_t wanted = UINT64_C(1) << REGISTER_SP | UINT64_C(1) << REGISTER_BP;
  StepResult result = unwinder_step(&registers, wanted, read_made_up, program);
  if (result == STEP_NO_CALLER) return (StepRule){.kind = RULE_LAST};

  Term next_ip = term_of(registers.value[REGISTER_IP]);
  program->sp = term_of(registers.value[REGISTER_SP]);
  program->bp = term_of(registers.value[REGISTER_BP]);
  if (result == STEP_FAILED || program->sp.base == BASE_OTHER || program->bp.base == BASE_OTHER ||
      next_ip.base == BASE_OTHER || next_ip.base < BASE_FIRST_LOAD || next_ip.offset)
    return (StepRule){.kind = RULE_ALL_REGISTERS};
  program->ip_load = next_ip.base - BASE_FIRST_LOAD;
  program->interrupted = result == STEP_INTERRUPTED;
  return simplest_rule(program, next_ip);
}
