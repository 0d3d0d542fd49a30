/* The recorder joins every traced program, so it brings and exports as little as it can. */
#include "harness/harness.h"

/* Anything else would take the place of a symbol in the program. */
static const char exportable[] =
    "^(heapledger_\\w+|_Z(nw|na|dl|da)\\w+"
    "|(m|c|re|v|pv)alloc|reallocarray|c?free(_sized|_aligned_sized)?|(posix_)?memalign|aligned_"
    "alloc"
    "|mmap(64)?|munmap|mremap|s?brk"
    "|v?fork|_Fork|clone|f?exec(l|lp|le|v|vp|ve|vpe|veat)|posix_spawnp?|system|popen|pclose"
    "|_exit|_Exit|dlclose|pthread_create|pthread_setname_np|prctl)$";

static void assert_each_line_matches(const char *text, const char *pattern) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
  for (char **line = lines; *line; line++)
    cr_expect(!**line || g_regex_match_simple(pattern, *line, 0, 0), "%s is unexpected", *line);
}

Test(linkage, exports_only_hooks_and_the_api) {
  const char *names =
      assert_ok(RUN("nm", "-Dj", "--defined-only", "--without-symbol-versions", RECORDER_PATH)).out;
  assert_each_line_matches(names, exportable);
  for (Arguments name = ARGS("malloc", "calloc", "realloc", "reallocarray", "free", "free_sized",
                             "free_aligned_sized", "posix_memalign", "aligned_alloc", "memalign",
                             "valloc", "pvalloc", "_Znwm", "_ZdaPvmSt11align_val_t");
       *name; name++)
    assert_contains(formatted("\n%s", names), formatted("\n%s\n", *name));
}

/* As a plain dependency, libunwind would take over the program's C++ exceptions. */
Test(linkage, needs_only_libc_and_lz4) {
  const char *needed =
      assert_ok(RUN("sh", "-c", "objdump -p \"$0\" | sed -n 's/ *NEEDED *//p'", RECORDER_PATH)).out;
  assert_contains(needed, "libc.so");
  assert_each_line_matches(needed, "^(libc|liblz4|ld-linux[-\\w]*)\\.so");
}
