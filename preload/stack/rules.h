/* What is known about each return address: its frame's number in the trace, and how to step from
 * that frame to its caller. Lookups take no lock; a miss learns the rule under one. */
#ifndef HEAPLEDGER_STACK_RULES_H
#define HEAPLEDGER_STACK_RULES_H

#include "process/state.h"

#include <stddef.h>

typedef enum {
  RULE_UNKNOWN = 0,
  RULE_FROM_SP =
      1, /* The caller's SP is SP plus `words`, and the return address lies just below. */
  RULE_FROM_BP = 3, /* The same from BP. */
  RULE_PROGRAM =
      2,         /* `words` is the number of a StepProgram: a signal frame or a realigned stack. */
  RULE_LAST = 4, /* There is no caller, or no unwind information. */
  RULE_ALL_REGISTERS = 8, /* SP and BP are not enough. */
} RuleKind;

/* Bits of a RuleKind. */
enum { RULE_IS_SIMPLE = 1, RULE_MAY_USE_BP = 2 };
/* As a `bp_depth`: the word there is the return address. */
enum { BP_UNCHANGED = 1 };

typedef union {
  struct {
    uint16_t words;
    uint8_t bp_depth; /* In a simple rule: the caller's BP is this many words below its SP. */
    uint8_t kind;
    uint32_t frame;
  };
  uint64_t bits;
} Rule;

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

typedef struct {
  _Atomic uintptr_t ip; /* 0 while free. An entry is never reused. */
  _Atomic uint64_t rule;
} RuleEntry;

/* A table that has been replaced stays mapped and turns to zeros, which reads as a miss. */
typedef struct {
  uint64_t mask;
  _Alignas(CACHE_LINE_BYTES) RuleEntry entries[];
} RuleTable;
extern HIDDEN RuleTable *_Atomic rule_table;

/* Each step of a walk waits for this, and the low bits of return addresses are well spread as is.
 */
ALWAYS_INLINE uint64_t rule_hash(uintptr_t ip) { return ip; }

/* Returns a rule of kind RULE_UNKNOWN on a miss. */
ALWAYS_INLINE Rule rules_find(const RuleTable *table, uint64_t mask, uintptr_t ip) {
  for (uint64_t i = rule_hash(ip);; i++) {
    const RuleEntry *entry = &table->entries[i & mask];
    /* Pairs with the release in insert(), which publishes the rule. */
    uintptr_t found = atomic_load_explicit(&entry->ip, memory_order_acquire);
    if (likely(found == ip))
      return (Rule){.bits = atomic_load_explicit(&entry->rule, memory_order_relaxed)};
    if (!found) return (Rule){0};
  }
}

/* The rule for a return address, learnt and defined in the trace if it is new. Never unknown. */
Rule rules_get(uintptr_t ip);
const StepProgram *rules_program(Rule rule);

/* The loader is freeing `block`. If that described a module, forgets all about its addresses. */
void rules_note_loader_free(const void *block);

/* Defines every loaded module, so that its globals can be named even if it is in no stack. No other
 * thread may be able to unload one. */
void rules_define_modules(void);

/* Forgets everything: frames are numbered anew in each image's trace. */
bool rules_start(void);

#endif
