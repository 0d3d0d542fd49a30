/* Finds the programs that tests trace, and drives the interactive ones. */
#include "harness.h"

static bool has_special_needs(const char *name) {
  const char *const *sources = files_matching(formatted(SOURCE_DIR "/tests/programs/%s.c*", name));
  return *sources && strstr(read_file(*sources, NULL), "\n * needs: ");
}

const char *program(const char *name) {
  const char *path = formatted(BINARY_DIR "/tests/programs/%s%s", name, strrchr(name, '/'));
  if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) return path;
  if (has_special_needs(name)) cr_skip_test("this toolchain cannot build %s", name);
  cr_assert_fail("%s is not built", path);
  return NULL;
}

void snapshot_when_ready(Child *child) {
  assert_ok(HEAPLEDGER("snapshot", formatted("%ld", child_await(child, "ready"))));
  child_send(child, "\n");
}
