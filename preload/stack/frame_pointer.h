/* Steps from a frame that has no unwind information, by its frame pointer.
 *
 * Nothing promises that generated code keeps one. So BP is believed only if it points a little way
 * up the same stack, at an address that follows a call, and no nearer caller lies in between. */
#ifndef HEAPLEDGER_STACK_FRAME_POINTER_H
#define HEAPLEDGER_STACK_FRAME_POINTER_H

#include "stack/walker.h"

/* Whether `ip` is just past a call instruction. It may be any number. */
bool follows_a_call(uintptr_t ip);

/* Moves `at` to the caller, by a rule with RULE_HAS_NO_TABLE. Returns false if that is not certain.
 */
bool frame_pointer_step(ReadablePages *readable, WalkPosition *at, StepRule rule);

#endif
