/* Frames that a recording names itself are interned by what they read as. */
#include "code/code.h"
#include "harness/harness.h"

static Code *code;

static void make_code(void) { code = code_new(NULL); }
static void free_code(void) { code_free(code); }

TestSuite(named_frames, .init = make_code, .fini = free_code);

static FrameId python_frame(const char *function, const char *file, uint32_t line) {
  g_autofree char *function_copy = g_strdup(function);
  g_autofree char *file_copy = g_strdup(file);
  return code_intern_named_frame(code, FRAME_IS_PYTHON,
                                 (SourceFrame){function_copy, file_copy, .line = line});
}

Test(named_frames, one_line_is_one_frame) {
  FrameId frame = python_frame("load", "app.py", 7);
  cr_assert_eq(python_frame("load", "app.py", 7), frame);
  cr_assert_neq(python_frame("load", "app.py", 8), frame);
  cr_assert_neq(python_frame("load", "lib.py", 7), frame);
  cr_assert_neq(python_frame("save", "app.py", 7), frame);
  cr_assert_str_eq(frame_function(code_frame(code, frame)), "load");
  cr_assert_str_eq(code_source(code, frame)->frames[0].file, "app.py");
}

Test(named_frames, languages_stay_apart) {
  FrameId python = python_frame("run", NULL, 0);
  FrameId generated =
      code_intern_named_frame(code, FRAME_IS_GENERATED, (SourceFrame){.function = "run"});
  cr_assert_str_eq(frame_language(code_frame(code, python)), "python");
  cr_assert_str_eq(frame_language(code_frame(code, generated)), "jit");
  cr_assert_not(frame_is_marker(code_frame(code, generated)));
  cr_assert(frame_is_marker(code_frame(code, FRAME_UNKNOWN_CODE)));
}
