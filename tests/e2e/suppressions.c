/* LeakSanitizer's and valgrind's suppression files. */
#include "harness/harness.h"

static json_t *suppressed_by(const char *text) {
  write_file("rules.supp", text);
  return REPORT("leaks", RECORDING, "--suppressions", "rules.supp");
}

Test(suppressions, hide_a_block_and_all_that_only_it_holds) {
  assert_ok(RECORD("--", program("leaks/cycle")));
  json_t *report =
      suppressed_by("# Known\nleak:^make_child$\nleak:no_such_function\nleak:keep_ring\n");
  cr_assert_eq(integer_at(report, "totals.lost.bytes"), 48);
  cr_assert_eq(integer_at(report, "totals.indirect.bytes"), 0);
  cr_assert_eq(integer_at(report, "totals.reachable.bytes"), 256);
  cr_assert_eq(integer_at(report, "suppressions.0.bytes"), 96 + 160);
  cr_assert(json_is_false(json_at(report, "suppressions.1.used")));
  const char *text = HEAPLEDGER("leaks", RECORDING, "--suppressions", "rules.supp").out;
  assert_contains(strstr(text, "Suppressions unused"), "leak:no_such_function  (rules.supp:3)");
}

Test(suppressions, match_files_and_modules_however_they_are_typed) {
  assert_ok(RECORD("--", program("leaks/cycle")));
  for (Arguments text = ARGS("leak:leaks/cycle.c", "leak:*/cycle/cycle$\n",
                             "\uFEFFleak:main\r\n\r\n", "  LEAK : main \t\n");
       *text; text++)
    cr_expect_eq(integer_at(suppressed_by(*text), "suppressed.bytes"), 96 + 160 + 48, "%s", *text);
}

Test(suppressions, a_bad_line_is_named) {
  assert_ok(RECORD("--", program("leaks/cycle")));
  write_file("rules.supp", "leak:main\n\nrace:main\n");
  Outcome outcome =
      assert_status(HEAPLEDGER("leaks", RECORDING, "--suppressions", "rules.supp"), 2);
  assert_contains(outcome.err, "rules.supp:3");
}

Test(suppressions, the_program_may_bring_its_own) {
  assert_ok(RECORD("--", program("scans/server")));
  json_t *report = REPORT("leaks", RECORDING);
  cr_assert_eq(integer_at(report, "totals.lost.bytes"), 64);
  cr_assert_eq(integer_at(report, "suppressions.0.bytes"), 128 + 1000);
  cr_assert_str_eq(string_at(report, "suppressions.1.pattern"), "never_called");
}

static void record_spellings(void) { assert_ok(RECORD("--", program("scans/spellings"))); }

static void expect_hidden(const char *text, int64_t bytes) {
  int64_t hidden = integer_at(suppressed_by(text), "suppressed.bytes");
  cr_expect_eq(hidden, bytes, "%ld bytes, not %ld, are hidden by %s", hidden, bytes, text);
}

static const char *entry(const char *lines) {
  return formatted("{\n  known\n  Memcheck:Leak\n%s\n}\n", lines);
}

/* The sizes in the program. */
enum { COPY = 1, TABLE = 2, INDEX = 4, ZEROED = 8, INLINED = 16, POINTER = 32, ARRAY = 64 };
enum { HEAD = 128, HELD = 256, KEPT = 512, IN_THREAD = 1024 };

Test(suppressions, match_the_names_that_lsan_shows, .init = record_spellings) {
  expect_hidden("leak:__strdup", COPY);
  expect_hidden("leak:__interceptor_strdup", COPY);
  expect_hidden("leak:operator new", TABLE + ARRAY);
  expect_hidden("leak:^operator new[](unsigned long)$", ARRAY);
  expect_hidden("leak:^calloc$", ZEROED + POINTER);
  expect_hidden("leak:^Index* make<Index>", INDEX);
  expect_hidden("leak:^make<Index>", INDEX);
  expect_hidden("leak:^void* store::reserve<16", INLINED);
  expect_hidden("leak:keep_block", 0);
}

Test(suppressions, match_frames_as_valgrind_does, .init = record_spellings) {
  expect_hidden(entry("fun:malloc\nfun:strdup\nfun:copy_name"), COPY);
  expect_hidden(entry("fun:malloc\nfun:strdup@@GLIBC_2.2.5"), COPY);
  expect_hidden(entry("fun:malloc\nobj:*/libc.so.?\n...\n...\nfun:copy_*\n...\nfun:main"), COPY);
  expect_hidden(entry("fun:_Znwm\nfun:_ZN5Table6createEv"), TABLE);
  expect_hidden(entry("obj:*/vgpreload_memcheck-*.so\nfun:_ZN5Table*"), TABLE);
  expect_hidden(entry("fun:malloc\nfun:reserve<16>\nfun:through_inline"), INLINED);
  expect_hidden(entry("fun:calloc\nsrc:spellings.cpp"), ZEROED + POINTER);
  expect_hidden(entry("match-leak-kinds: definite\nfun:calloc"), ZEROED + POINTER);
  expect_hidden(entry("fun:malloc\nfun:through_pointer"), 0);
  /* Only libc's debug information names it, and valgrind needs that too. */
  if (strstr(HEAPLEDGER("leaks", RECORDING, "--json", "--limit", "0").out, "clone"))
    expect_hidden(entry("fun:malloc\nfun:in_thread\n...\nfun:clone"), IN_THREAD);
  expect_hidden(entry("fun:calloc\nsrc:spellings.cpp:1"), 0);
  expect_hidden(entry("fun:malloc\nfun:copy_name"), 0);
  expect_hidden(entry("fun:malloc\nfun:zero_block"), 0);
  expect_hidden(entry("...\nfun:copy"), 0);
  expect_hidden(entry("...\nfun:[c]opy_name"), 0);
  expect_hidden(entry("fun:copy_name"), 0);
}

Test(suppressions, heed_the_kinds_of_valgrinds_entries, .init = record_spellings) {
  expect_hidden(entry("...\nfun:keep_block"), KEPT);
  expect_hidden(entry("match-leak-kinds: definite,possible\n...\nfun:keep_block"), 0);
  expect_hidden(entry("match-leak-kinds:reachable\n...\nfun:lose_pair"), 0);
  expect_hidden(entry("match-leak-kinds: indirect\n...\nfun:lose_pair"), HELD);
  for (int asked = 0; asked < 2; asked++)
    expect_hidden(entry("match-leak-kinds: definite\n...\nfun:lose_pair"), HEAD + HELD);
  expect_hidden("{\na\nMemcheck:Param\nwrite(buf)\n...\nfun:main\n}\n"
                "{\nb\nHelgrind:Race\n...\nfun:main\n}\nleak:copy_name\n",
                COPY);
  expect_hidden("\uFEFF{ \r\n\r\n# Why\r\nname\r\n\tmemcheck : LEAK\r\n"
                "Match-Leak-Kinds : Possible , Definite\r\n ... \r\nFUN : copy_name \r\n}",
                COPY);
}

Test(suppressions, a_bad_entry_is_named, .init = record_spellings) {
  const char *const cases[][2] = {
      {"\n{\nname\nMemcheck:Leak\nfun:f\n", "rules.supp:2: this { has no }"},
      {"{\nname\ndrd:X\n{\nname\nMemcheck:Leak\nfun:f\n}", "rules.supp:1: this { has no }"},
      {"{\nMemcheck:Leak\nfun:f\n}", "rules.supp:3: expected a line such as Memcheck:Leak"},
      {entry("main"), "rules.supp:4: expected fun:"},
      {entry("match-leak-kinds: lost\nfun:f"), "rules.supp:4: expected definite"},
      {entry("..."), "rules.supp:5: the entry has no line with fun:"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    write_file("rules.supp", cases[i][0]);
    Outcome outcome = HEAPLEDGER("leaks", RECORDING, "--suppressions", "rules.supp");
    assert_contains(assert_status(outcome, 2).err, cases[i][1]);
  }
}
