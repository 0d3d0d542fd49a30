/* Learns the rule for a return address, by letting the unwinder step once over made-up registers.
 */
#ifndef HEAPLEDGER_STACK_LEARN_H
#define HEAPLEDGER_STACK_LEARN_H

#include "stack/step_rule.h"

/* The rule has no frame number yet. If it is a RULE_PROGRAM, `program` is set instead of `words`.
 */
StepRule learn_rule(uintptr_t ip, StepProgram *program);

#endif
