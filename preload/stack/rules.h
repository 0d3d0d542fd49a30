/* What is known about each return address: its frame's number in the trace, and how to step from
 * that frame to its caller. Lookups take no lock; a miss learns the rule under one. */
#ifndef HEAPLEDGER_STACK_RULES_H
#define HEAPLEDGER_STACK_RULES_H

#include "process/state.h"

#include <stddef.h>

typedef enum {
  RULE_UNKNOWN,
  RULE_FROM_SP, /* The caller's SP is SP plus `words`, and the return address lies just below. */
  RULE_FROM_BP, /* The same from BP. */
  RULE_LAST,    /* There is no caller, or no unwind information. */
  RULE_PROGRAM, /* `words` is the number of a StepProgram: a signal frame or a realigned stack. */
  RULE_ALL_REGISTERS, /* SP and BP are not enough. */
} RuleKind;

enum { RULE_MAX_WORDS = (1 << 21) - 1, RULE_MAX_BP_DEPTH = 255 };

typedef union {
  struct {
    uint32_t bp_depth : 8; /* The caller's BP is this many words below its SP; 0: unchanged. */
    uint32_t kind : 3;
    uint32_t words : 21;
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

ALWAYS_INLINE uint64_t rule_hash(uintptr_t ip) { return ip * UINT64_C(0x9e3779b97f4a7c15) >> 40; }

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

/* Forgets everything: frames are numbered anew in each image's trace. */
bool rules_start(void);

#endif
