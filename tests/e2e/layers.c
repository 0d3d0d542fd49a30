/* scripts/layers.py, on a small made-up checkout. */
#include "harness/harness.h"

#define CHECKER SOURCE_DIR "/scripts/layers.py"

static void add_file(const char *path, const char *text) {
  cr_assert_eq(g_mkdir_with_parents(until_test_ends(g_path_get_dirname(path)), 0700), 0);
  write_file(path, text);
}

static void make_checkout(void) {
  scratch_directory();
  add_file("scripts/layers.txt",
           "[shared]\nbase\n[one]\nlow # Why.\nleft right\n[two]\nlow\n(*)\n");
  add_file("shared/base/text.h", "");
  add_file("one/low/a.h", "#include \"base/text.h\"\n");
  add_file("one/low/b.h", "#include \"low/a.h\"\n");
  add_file("one/left/c.h", "#include \"low/b.h\"\n#include \"generated.h\"\n");
  add_file("two/x/d.h", "#include \"y/e.h\"\n");
  add_file("two/y/e.h", "#include \"x/d.h\"\n");
  assert_ok(RUN(CHECKER, "."));
}

static void expect_fault(const char *path, const char *included, const char *message) {
  add_file(path, formatted("\n#include \"%s\"\n", included));
  Outcome outcome = RUN(CHECKER, ".");
  cr_expect(outcome.status == 1 && strstr(outcome.err, message), "%s: %s", path, outcome.err);
  cr_assert_eq(remove(path), 0);
}

Test(layers, each_kind_of_fault_is_named_with_its_line) {
  make_checkout();
  expect_fault("one/low/f.c", "left/c.h", "one/low/f.c:2: includes one/left/c.h, which is not in");
  expect_fault("one/right/f.c", "left/c.h", "one/right/f.c:2: includes one/left/c.h, which is not");
  expect_fault("two/low/f.c", "x/d.h", "two/low/f.c:2: includes two/x/d.h, which is not in");
  expect_fault("two/x/f.c", "left/c.h", "two/x/f.c:2: includes one/left/c.h, but only shared");
  expect_fault("shared/base/f.c", "low/a.h", "shared/base/f.c:2: includes one/low/a.h, but only");
  expect_fault("one/low/a.c", "low/b.h", "one/low/a.c:2: includes one/low/b.h, which closes a");
  expect_fault("one/new/f.c", "low/a.h", "one/new has no layer");
}
