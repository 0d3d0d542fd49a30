/* What is known about each return address: its frame's number in the trace, and how to step from
 * that frame to its caller. Lookups take no lock; a miss learns the rule under one. */
#ifndef HEAPLEDGER_STACK_RULES_H
#define HEAPLEDGER_STACK_RULES_H

#include "stack/step_rule.h"
#include "state/state.h"

#include <stddef.h>

enum { FORGOTTEN_IP = 1 }; /* In place of an address whose code is gone. */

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
ALWAYS_INLINE uint64_t rule_hash(uintptr_t ip) { return ip / INSTRUCTION_ALIGNMENT; }

/* Returns a rule of kind RULE_UNKNOWN on a miss. */
ALWAYS_INLINE StepRule rules_find(const RuleTable *table, uint64_t mask, uintptr_t ip) {
  for (uint64_t i = rule_hash(ip);; i++) {
    const RuleEntry *entry = &table->entries[i & mask];
    /* Pairs with the release in insert(), which publishes the rule. */
    uintptr_t found = atomic_load_explicit(&entry->ip, memory_order_acquire);
    if (likely(found == ip))
      return (StepRule){.bits = atomic_load_explicit(&entry->rule, memory_order_relaxed)};
    if (!found) return (StepRule){0};
  }
}

static inline StepRule rules_known(uintptr_t ip) {
  const RuleTable *table = rule_table;
  return ip > FORGOTTEN_IP ? rules_find(table, table->mask, ip) : (StepRule){0};
}

/* The rule for a return address, learnt and defined in the trace if it is new. Never unknown. */
StepRule rules_get(uintptr_t ip);
const StepProgram *rules_program(StepRule rule);

/* Defines a frame of generated code that has none yet, and returns its rule with the number. */
StepRule rules_add_generated(uintptr_t ip, StepRule rule);
/* The number of a frame that is no address, but is known by a hash. If it is new, `define_frame`
 * must write one record that takes a frame's number, or return false; then this returns FRAME_CUT.
 */
uint32_t rules_number_frame(uint64_t hash, bool (*define_frame)(const void *context),
                            const void *context);
/* The next use of the address gets a new frame. */
void rules_forget(uintptr_t ip);

/* The loader is freeing `block`. If that described a module, forgets all about its addresses. */
void rules_note_loader_free(const void *block);

/* Defines every loaded module, so that its globals can be named even if it is in no stack. No other
 * thread may be able to unload one. */
void rules_define_modules(void);

/* Forgets everything: frames are numbered anew in each image's trace. */
bool rules_start(void);

#endif
