/* The calls that tell where a stack allocated: the innermost ones past the C and C++ runtimes. */
#ifndef HEAPLEDGER_MODEL_CALLERS_H
#define HEAPLEDGER_MODEL_CALLERS_H

#include "model/code.h"

/* Writes up to `capacity` of them, innermost first, and returns how many. It needs no symbols. A
 * stack that is all the runtime's gives its innermost frames. */
size_t stack_callers(const Code *code, StackId stack, FrameId *callers, size_t capacity);

#endif
