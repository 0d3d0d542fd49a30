/* The calls that tell where a stack allocated: the innermost ones past the language runtimes. */
#ifndef HEAPLEDGER_CODE_CALLERS_H
#define HEAPLEDGER_CODE_CALLERS_H

#include "code/code.h"

/* `function` is one of those at the frame, or NULL. */
bool call_is_runtime(const Frame *frame, const char *function);

/* Whether a name is that of an allocator's wrapper or of a container. Those serve the whole
 * program, so they say nothing of who owns a block. */
bool function_is_helper(const char *function);

typedef enum {
  RUNTIME_BY_MODULE, /* Needs no symbols. */
  RUNTIME_BY_NAME,   /* Also passes over the templates that are compiled into the program. */
} RuntimeTest;

/* Writes up to `capacity` of them, innermost first, and returns how many. A stack that is all the
 * runtime's gives its innermost frames. */
size_t stack_callers(const Code *code, StackId stack, RuntimeTest test, FrameId *callers,
                     size_t capacity);

#endif
