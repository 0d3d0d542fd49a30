/* Sites are named by the program's own function. */
#include "harness/harness.h"

static int64_t bytes_from(json_t *report, const char *function) {
  int64_t bytes = 0;
  size_t i = 0;
  json_t *site = NULL;
  json_array_foreach(json_at(report, "sites"), i, site) {
    if (json_is_object(json_at(site, "origin")) &&
        g_strcmp0(json_string_value(json_at(site, "origin.function")), function) == 0)
      bytes += integer_at(site, "bytes");
  }
  return bytes;
}

#define ALL_SITES(...) REPORT("top", "--by", "bytes", "--limit", "0", __VA_ARGS__)

static void assert_wrappers_are_passed(json_t *top) {
  cr_assert_eq(bytes_from(top, "read_file"), 50000);
  cr_assert_eq(bytes_from(top, "read_header"), 3000);
  cr_assert_eq(bytes_from(top, "make_table"), 20000);
  cr_assert_eq(bytes_from(top, "push_large"), 8160);
  cr_assert_eq(bytes_from(top, "load_once"), 900);
  cr_assert_eq(bytes_from(top, "set_title"), 60);
  cr_assert_eq(bytes_from(top, "token_alloc"), 8000);
}

Test(origins, lie_past_wrappers_but_not_past_constructors) {
  assert_ok(RECORD(program("names/wrappers")));
  assert_wrappers_are_passed(ALL_SITES(RECORDING));
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING)).out, "\n    read_file  wrappers.c:");
  const char *query =
      "SELECT callsite_function(alloc_callsite_id) FROM allocation WHERE size = 5000";
  assert_contains(assert_ok(HEAPLEDGER("sql", RECORDING, query)).out, "read_file");
}

Test(origins, need_no_debug_information) {
  assert_ok(RUN("strip", "--strip-debug", "-o", "bare", program("names/wrappers")));
  assert_ok(RECORD("./bare"));
  assert_wrappers_are_passed(ALL_SITES(RECORDING));
}

Test(origins, lie_past_the_users_wrappers) {
  assert_ok(RECORD(program("names/wrappers")));
  json_t *top = ALL_SITES("--wrapper", "^token_", RECORDING);
  cr_assert_eq(bytes_from(top, "parse_name"), 4000);
  cr_assert_eq(bytes_from(top, "token_alloc"), 0);
}

Test(origins, suggested_rules_name_no_helper) {
  assert_ok(RECORD(program("names/wrappers")));
  const char *rules = assert_ok(HEAPLEDGER("categories", "--suggest-rules", RECORDING)).out;
  assert_contains(rules, "function:^parse_number$");
  assert_lacks(rules, "token_alloc");
  assert_lacks(rules, "obtain");
}

Test(origins, have_names_from_mini_debug_info) {
  require_command("xz");
  assert_ok(RUN("strip", "--strip-debug", "-o", "symbols", program("names/wrappers")));
  assert_ok(RUN("xz", "symbols"));
  assert_ok(RUN("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=symbols.xz",
                program("names/wrappers"), "bare"));
  assert_ok(RECORD("./bare"));
  assert_wrappers_are_passed(ALL_SITES(RECORDING));
}

Test(origins, of_a_shell_lie_in_its_library) {
  require_command("clang++");
  write_file("empty.cpp", "int main() {}\n");
  assert_ok(RECORD("--", "clang++", "-fsyntax-only", "empty.cpp"));
  json_t *top = REPORT("top", "--by", "bytes", "--limit", "20", RECORDING);
  cr_assert_eq(json_array_size(json_at(top, "sites")), 20);
  cr_assert_eq(bytes_from(top, "cc1_main(llvm::ArrayRef<char const*>, char const*, void*)"), 0);
}
