#include "code/callers.h"

#include "code/authors.h"
#include "code/wrappers.h"

static bool is_runtime(const Frame *frame, RuntimeTest test) {
  if (!frame->module || frame->module->runtime) return frame->module != NULL;
  return test == RUNTIME_BY_NAME &&
         (name_is_standard(frame_function(frame)) || name_is_allocators(frame_function(frame)));
}

static bool passes_over(CallerFinder *finder, FrameId frame) {
  enum { UNKNOWN, NO, YES };
  uint8_t *answer = VECTOR_AT(&finder->answers, uint8_t, frame);
  if (*answer == UNKNOWN)
    *answer = is_runtime(code_frame(finder->code, frame), finder->test) ? YES : NO;
  return *answer == YES;
}

void caller_finder_clear(CallerFinder *finder) { vector_clear(&finder->answers); }

size_t stack_callers(CallerFinder *finder, StackId stack, FrameId *callers, size_t capacity) {
  const Code *code = finder->code;
  size_t count = 0;
  FOR_EACH_FRAME(frame, code->stacks, stack) {
    if (count == capacity) break;
    if (count || !passes_over(finder, frame)) callers[count++] = frame;
  }
  if (count) return count;
  for (StackWalk walk = stack_walk(code->stacks, stack);
       count < capacity && stack_next(&walk, &callers[count]);)
    count++;
  return count;
}
