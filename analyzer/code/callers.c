#include "code/callers.h"

#include "code/authors.h"
#include "code/wrappers.h"

static bool is_runtime(const Frame *frame, RuntimeTest test) {
  if (!frame->module || frame->module->runtime) return frame->module != NULL;
  return test == RUNTIME_BY_NAME &&
         (name_is_standard(frame_function(frame)) || name_is_allocators(frame_function(frame)));
}

size_t stack_callers(const Code *code, StackId stack, RuntimeTest test, FrameId *callers,
                     size_t capacity) {
  size_t count = 0;
  FOR_EACH_FRAME(frame, code->stacks, stack) {
    if (count == capacity) break;
    if (count || !is_runtime(code_frame(code, frame), test)) callers[count++] = frame;
  }
  if (count) return count;
  for (StackWalk walk = stack_walk(code->stacks, stack);
       count < capacity && stack_next(&walk, &callers[count]);)
    count++;
  return count;
}
