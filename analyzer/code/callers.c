#include "code/callers.h"

/* The C++ library's templates are compiled into the program, so only their names give them away. */
bool call_is_runtime(const Frame *frame, const char *function) {
  static const char *const prefixes[] = {
      "std::", "__gnu_cxx::", "alloc::", "<alloc::", "core::", "<core::", "__rust_", "__rdl_"};
  if (frame->module && frame->module->runtime) return true;
  for (size_t i = 0; function && i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(function, prefixes[i])) return true;
  return false;
}

bool function_is_helper(const char *function) {
  static GRegex *helpers;
  if (!helpers)
    helpers = g_regex_new(
        "alloc|strn?dup|memdup|resize|reserve|grow|^operator new|^(std|core|hashbrown|__gnu_cxx)::",
        G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
  return g_regex_match(helpers, function, 0, NULL);
}

static bool is_runtime(const Frame *frame, RuntimeTest test) {
  bool by_name = test == RUNTIME_BY_NAME && frame->module && !frame->module->runtime;
  return call_is_runtime(frame, by_name ? frame_function(frame) : NULL);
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
