/* The innermost frames past the language runtimes, for grouping all of a recording's stacks.
 * code/origin.h is exact, but reads debug information. */
#ifndef HEAPLEDGER_CODE_CALLERS_H
#define HEAPLEDGER_CODE_CALLERS_H

#include "base/vector.h"
#include "code/code.h"

typedef enum {
  RUNTIME_BY_MODULE, /* Needs no symbols. */
  RUNTIME_BY_NAME,   /* Also passes over the standard templates, and what is named after malloc. */
} RuntimeTest;

typedef struct {
  const Code *code;
  RuntimeTest test;
  Vector answers; /* Private. Start with zeros. */
} CallerFinder;

void caller_finder_clear(CallerFinder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallerFinder, caller_finder_clear)

/* Writes up to `capacity` of them, innermost first, and returns how many. A stack that is all the
 * runtime's gives its innermost frames. */
size_t stack_callers(CallerFinder *finder, StackId stack, FrameId *callers, size_t capacity);

#endif
