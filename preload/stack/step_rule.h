/* How to step from a frame to its caller, in a form that needs no unwind information. */
#ifndef HEAPLEDGER_STACK_STEP_RULE_H
#define HEAPLEDGER_STACK_STEP_RULE_H

#include "arch.h"

typedef enum {
  RULE_UNKNOWN = 0,
  RULE_FROM_SP = 1, /* The return address lies just below SP plus `words`. */
  RULE_FROM_BP = 3, /* The same from BP. */
  RULE_PROGRAM =
      2,         /* `words` is the number of a StepProgram: a signal frame or a realigned stack. */
  RULE_LAST = 4, /* There is no caller, or no unwind information. */
  RULE_ALL_REGISTERS = 8,  /* SP and BP are not enough. */
  RULE_NO_FRAME = 16,      /* Generated code that is known to keep no frame pointer. */
  RULE_FRAME_POINTER = 18, /* Generated code, which may keep one. */
  RULE_GO_FRAME = 50,      /* Go's code, which does. */
  RULE_GO_SWITCH = 82,     /* Go has left a goroutine's stack. That is saved `words` above SP. */
} RuleKind;

/* Bits of a RuleKind. */
enum { RULE_IS_SIMPLE = 1, RULE_MAY_USE_BP = 2, RULE_HAS_NO_TABLE = 16 };
/* As a `bp_depth`: the word there is the return address. */
enum { BP_UNCHANGED = 1 };

typedef union {
  struct {
    /* In a simple rule, the caller's BP is saved `bp_depth` words below the end of the return
     * address, and its SP is RULE_GAP() words above. */
    RULE_SHAPE;
    uint8_t kind;
    uint32_t frame;
  };
  uint64_t bits;
} StepRule;
_Static_assert(sizeof(StepRule) == sizeof(uint64_t), "it is read and written in one step");

static inline StepRule frame_pointer_rule(RuleKind kind) {
  return (StepRule){.kind = kind, .bp_depth = BP_UNCHANGED + 1};
}

/* A value in a step: one of its bases (SP, BP, then the result of each load) plus an offset. */
typedef struct {
  int32_t base, offset;
} Term;

enum { BASE_SP, BASE_BP, BASE_FIRST_LOAD, MAX_STEP_LOADS = 4 };

typedef struct {
  int32_t load_count;
  Term loads[MAX_STEP_LOADS]; /* Their addresses. */
  Term sp, bp;
  int32_t ip_load;
  int32_t interrupted; /* The IP is that of an instruction to resume, not a return address. */
} StepProgram;

#endif
