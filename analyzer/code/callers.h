/* The innermost frames past the language runtimes, for grouping all of a recording's stacks.
 * code/origin.h is exact, but reads debug information. */
#ifndef HEAPLEDGER_CODE_CALLERS_H
#define HEAPLEDGER_CODE_CALLERS_H

#include "code/code.h"

typedef enum {
  RUNTIME_BY_MODULE, /* Needs no symbols. */
  RUNTIME_BY_NAME,   /* Also passes over the standard templates, and what is named after malloc. */
} RuntimeTest;

/* Writes up to `capacity` of them, innermost first, and returns how many. A stack that is all the
 * runtime's gives its innermost frames. */
size_t stack_callers(const Code *code, StackId stack, RuntimeTest test, FrameId *callers,
                     size_t capacity);

#endif
