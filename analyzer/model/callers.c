#include "model/callers.h"

#include <string.h>

static bool is_runtime(const Code *code, FrameId frame) {
  const Module *module = code_frame(code, frame)->module;
  return module && module->runtime;
}

size_t stack_callers(const Code *code, StackId stack, FrameId *callers, size_t capacity) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(code->stacks, stack, frames), first = 0;
  while (first < depth && is_runtime(code, frames[first])) first++;
  if (first == depth) first = 0;
  size_t count = MIN(depth - first, capacity);
  memcpy(callers, frames + first, count * sizeof *frames);
  return count;
}
