/* Patterns, units, text and typed files. */
#include "analysis/moment.h"
#include "base/lines.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/units.h"
#include "base/warnings.h"
#include "harness/harness.h"

static void assert_text(char *got, const char *wanted) {
  cr_assert_str_eq(until_test_ends(got), wanted);
}

Test(pattern, matches_as_leak_sanitizer_does) {
  static const struct {
    const char *pattern, *subject;
    bool matches;
  } cases[] = {
      {"foo", "a_foo_b", true}, {"Foo", "foo", false},    {"^foo", "a_foo", false},
      {"^foo$", "foo", true},   {"foo$", "foo_b", false}, {"foo$", "foo_foo", false},
      {"a*c", "abbc", true},    {"a*c", "ca", false},     {"^*b", "ab", true},
      {"a*$", "abc", true},     {"a$junk", "ba", true},   {"a?c", "abc", false},
      {"", "anything", true},   {"*", "", false},         {"*", NULL, false},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    cr_expect_eq(pattern_matches(cases[i].pattern, cases[i].subject), cases[i].matches, "%s",
                 cases[i].pattern);
}

Test(units, are_written_for_people) {
  cr_expect_str_eq(until_test_ends(g_strdup(format_bytes(1023).text)), "1023 B");
  assert_text(g_strdup(format_bytes(3 << 19).text), "1.50 MiB");
  assert_text(g_strdup(format_bytes((1 << 20) - 8).text), "1.00 MiB");
  assert_text(g_strdup(format_count(1234567).text), "1,234,567");
  assert_text(g_strdup(format_plural(2, "process").text), "2 processes");
  assert_text(g_strdup(format_percent(999, 1000).text), "99.9%");
  assert_text(g_strdup(format_duration(1500000000).text), "1.50 s");
}

Test(moment, is_parsed) {
  Moment moment;
  cr_assert(moment_parse("1.5s", &moment, NULL));
  cr_expect(moment.kind == MOMENT_TIME && moment.value == 1500000000);
  cr_assert(moment_parse("snapshot:2", &moment, NULL));
  cr_expect(moment.kind == MOMENT_SNAPSHOT && moment.value == 2);
  cr_assert(moment_parse("ready#3", &moment, NULL));
  cr_expect(moment.kind == MOMENT_MARK && moment.value == 3 && !strcmp(moment.name, "ready"));
  cr_assert(moment_parse("mark:peak", &moment, NULL));
  cr_expect(moment.kind == MOMENT_MARK && !strcmp(moment.name, "peak"));
  cr_expect_not(moment_parse("snapshot:0", &moment, NULL));
}

Test(text, cannot_command_a_terminal) {
  assert_text(text_safe("a\033[2Jb\n\xc2\x9b\xff"), "a\\x1b[2Jb\\x0a\\u009b\xef\xbf\xbd");
  assert_text(text_fit("abcdefghij", 8), "abcde...");
}

Test(text, a_shell_reads_a_word_back) {
  static const char *const words[] = {"plain", "", "a b", "it's $(x) `y`", "\033[m'\\\xff"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
    const char *script =
        formatted("printf %%s %s", (char *)until_test_ends(text_shell_word(words[i])));
    assert_lacks(script, "\033");
    cr_expect_str_eq(assert_ok(RUN("bash", "-c", script)).out, words[i]);
  }
}

Test(text, functions_are_shortened) {
  assert_text(text_short_function("std::vector<std::pair<int, int> >::push_back(int const&)"),
              "std::vector<>::push_back");
  assert_text(text_short_function("(anonymous namespace)::Less::operator()(int) const"),
              "(anonymous namespace)::Less::operator()");
  assert_text(text_short_function("Log::operator<<(char const*)"), "Log::operator<<");
  assert_text(text_short_function("f<unclosed"), "f<>");
}

Test(lines, are_the_same_however_they_were_saved) {
  write_file("typed", "\xef\xbb\xbf one \r\n\r\n  # comment\rfour\t\n");
  g_auto(GStrv) lines = lines_read("typed", NULL);
  cr_assert(g_strv_equal((Arguments)lines, ARGS("one", "", "", "four", "")));
  write_bytes("wide", "\xff\xfeo\0n\0", 6);
  g_autoptr(GError) error = NULL;
  cr_assert_null(lines_read("wide", &error));
  assert_contains(error->message, "UTF-16");
}

Test(warnings, of_one_kind_do_not_bury_the_rest) {
  g_autoptr(Warnings) warnings = warnings_new();
  for (int i = 0; i < 2000; i++) warnings_add(warnings, "Process %d was cut.", i / 2);
  warnings_add(warnings, "Something else.");
  g_auto(GStrv) list = warnings_list(warnings);
  cr_assert_eq(g_strv_length(list), 7);
  assert_contains(list[5], "995 more");
  cr_assert_str_eq(list[6], "Something else.");
}
