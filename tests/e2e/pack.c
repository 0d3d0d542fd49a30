#include "harness/harness.h"

#include <sys/stat.h>

#define PACK RECORDING "/symbols.pack"

static void record_a_copy(void) {
  assert_ok(RUN("cp", program("workflow/shop"), "shop"));
  assert_ok(RECORD("--", "./shop", "10"));
}

static const char *every_report(void) {
  const char *text = "";
  for (Arguments name = ARGS("summary", "top", "leaks", "categories"); *name; name++) {
    Outcome outcome = assert_ok(HEAPLEDGER(*name, RECORDING, "--json", "--limit", "0"));
    text = formatted("%s%s%s", text, outcome.out, outcome.err);
  }
  return text;
}

Test(pack, reports_outlive_the_binary) {
  record_a_copy();
  const char *expected = every_report();
  assert_contains(expected, "new_order");
  assert_contains(expected, "price_list");
  assert_ok(HEAPLEDGER("pack", RECORDING));

  assert_ok(RUN("cp", program("subjects/hello"), "shop"));
  cr_assert_str_eq(every_report(), expected);
  assert_ok(RUN("rm", "shop"));
  cr_assert_str_eq(every_report(), expected);
  assert_ok(HEAPLEDGER("pack", files_matching(RECORDING "/*.lz4")[0]));
  cr_assert_str_eq(every_report(), expected);
}

Test(pack, is_private) {
  record_a_copy();
  assert_ok(HEAPLEDGER("pack", RECORDING));
  struct stat status;
  cr_assert_eq(stat(PACK, &status), 0);
  cr_assert_eq(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

Test(pack, a_rebuilt_binary_gives_a_warning_and_no_names) {
  record_a_copy();
  assert_ok(RUN("mkdir", "saved"));
  assert_ok(RUN("mv", "shop", "saved"));
  assert_ok(RUN("cp", program("subjects/hello"), "shop"));
  assert_contains(HEAPLEDGER("pack", RECORDING).err, "has changed");
  Outcome top = assert_ok(HEAPLEDGER("top", RECORDING));
  assert_contains(top.err, "has changed");
  assert_contains(top.out, "shop+0x");

  assert_ok(HEAPLEDGER("pack", RECORDING, "--debug-dir", "saved"));
  assert_contains(HEAPLEDGER("top", RECORDING).out, "take_orders");
}

Test(pack, one_report_keeps_the_names_for_all_later_ones) {
  record_a_copy();
  const char *expected = every_report();
  assert_ok(RUN("rm", RECORDING "/symbols.kept"));
  assert_ok(HEAPLEDGER("top", RECORDING, "--limit", "1"));
  assert_ok(RUN("cp", program("subjects/hello"), "shop"));
  cr_assert_str_eq(every_report(), expected);
  assert_ok(RUN("rm", "shop", RECORDING "/heapledger.index"));
  cr_assert_str_eq(every_report(), expected);
}

Test(pack, kept_names_give_way_to_better_ones) {
  require_command("strip");
  record_a_copy();
  assert_ok(RUN("strip", "shop"));
  assert_lacks(assert_ok(HEAPLEDGER("top", RECORDING)).out, "new_order");
  assert_ok(RUN("cp", program("workflow/shop"), "shop"));
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING)).out, "shop.c:");
  assert_ok(RUN("strip", "shop"));
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING)).out, "shop.c:");
}
