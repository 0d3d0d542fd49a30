/* Finds the programs that tests trace, and drives the interactive ones. */
#include "harness.h"

#include <errno.h>
#include <unistd.h>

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

const char *preloadable(const char *path) {
  const char *link = formatted("%s/.build", scratch_directory());
  cr_assert(symlink(BINARY_DIR, link) == 0 || errno == EEXIST);
  return formatted("%s%s", link, path + strlen(BINARY_DIR));
}

const char *preload_variable(const char *library) {
  return formatted("LD_PRELOAD=%s", preloadable(library));
}

void snapshot_when_ready(Child *child) {
  assert_ok(HEAPLEDGER("snapshot", formatted("%ld", child_await(child, "ready"))));
  child_send(child, "\n");
}
