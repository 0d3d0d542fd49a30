/* Programs whose true verdicts are known. Each states them in its first comment:
 *
 *   expect: FUNCTION VERDICT[|VERDICT...] BYTES
 *       The sites of FUNCTION total BYTES, each with one of these verdicts. A site belongs to the
 *       innermost such function in its stack. Any other site must be reachable or possible.
 *       BYTES is * where they depend on the C library, and must only be more than 0.
 *   without ptrace: FUNCTION VERDICT
 *       What that becomes where other threads cannot be stopped. */
#include "harness/harness.h"

enum { SOME_BYTES = -1 };

typedef struct {
  char function[64], verdicts[64];
  int64_t bytes, found_bytes;
} Expectation;

static Expectation *find_expectation(GArray *expected, const char *function) {
  for (guint i = 0; function && i < expected->len; i++) {
    Expectation *candidate = &g_array_index(expected, Expectation, i);
    if (g_regex_match_simple(formatted("\\b%s\\b", candidate->function), function, 0, 0))
      return candidate;
  }
  return NULL;
}

static GArray *read_expectations(const char *source, bool has_ptrace) {
  GArray *expected = g_array_new(FALSE, FALSE, sizeof(Expectation));
  g_auto(GStrv) lines = g_strsplit(read_file(source, NULL), "\n", 0);
  for (char **line = lines; *line; line++) {
    Expectation next = {0};
    int end = 0;
    if (sscanf(*line, " * expect: %63s %63s %n", next.function, next.verdicts, &end) == 2) {
      next.bytes = (*line)[end] == '*' ? SOME_BYTES : g_ascii_strtoll(*line + end, NULL, 10);
      g_array_append_val(expected, next);
    } else if (!has_ptrace &&
               sscanf(*line, " * without ptrace: %63s %63s", next.function, next.verdicts) == 2) {
      g_strlcpy(find_expectation(expected, next.function)->verdicts, next.verdicts,
                sizeof next.verdicts);
    }
  }
  cr_assert_gt(expected->len, 0);
  return expected;
}

static void check_site(const char *name, GArray *expected, json_t *site) {
  Expectation *owner = NULL;
  json_t *stack = json_at(site, "stack");
  for (size_t i = 0; !owner && i < json_array_size(stack); i++)
    owner = find_expectation(
        expected, json_string_value(json_object_get(json_array_get(stack, i), "function")));
  const char *verdict = string_at(site, "verdict");
  cr_expect(strstr(owner ? owner->verdicts : "reachable|possible", verdict), "%s: %s is %s", name,
            owner ? owner->function : "another site", verdict);
  if (owner) owner->found_bytes += integer_at(site, "bytes");
}

static void check_report(const char *name, GArray *expected, json_t *report) {
  json_t *sites = json_at(report, "sites");
  for (size_t i = 0; i < json_array_size(sites); i++)
    check_site(name, expected, json_array_get(sites, i));
  for (guint i = 0; i < expected->len; i++) {
    const Expectation *wanted = &g_array_index(expected, Expectation, i);
    cr_expect(wanted->bytes == SOME_BYTES ? wanted->found_bytes > 0
                                          : wanted->found_bytes == wanted->bytes,
              "%s: %s has %ld bytes", name, wanted->function, (long)wanted->found_bytes);
  }
  int64_t total = 0;
  for (Arguments verdict = ARGS("lost", "indirect", "possible", "reachable"); *verdict; verdict++)
    total += integer_at(report, formatted("totals.%s.bytes", *verdict));
  cr_expect_eq(total, sum_of(sites, "bytes"), "%s: the totals are not those of the sites", name);
}

/* `refusal` is how a seccomp filter answers ptrace, or NULL for none. */
static void check_every_program(const char *refusal) {
  for (Arguments source = files_matching(SOURCE_DIR "/tests/programs/leaks/*.c*"); *source;
       source++) {
    char *name = until_test_ends(g_path_get_basename(*source));
    *strchr(name, '.') = '\0';
    const char *path = formatted(BINARY_DIR "/tests/programs/leaks/%s/%s", name, name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && strstr(read_file(*source, NULL), " * needs: "))
      continue;
    Arguments launcher = refusal ? ARGS(program("scans/without_ptrace"), refusal) : ARGS("env");
    assert_ok(
        run_command(joined(launcher, ARGS(HEAPLEDGER_PATH, "record", "-o", name, "--", path))));
    g_autoptr(GArray) expected = read_expectations(*source, !refusal && may_use_ptrace());
    check_report(name, expected, REPORT("leaks", name, "--limit", "0"));
  }
}

Test(leaks, verdicts_are_true) { check_every_program(NULL); }
Test(leaks, verdicts_are_true_where_ptrace_is_denied) { check_every_program("deny"); }
Test(leaks, verdicts_are_true_where_ptrace_kills) { check_every_program("kill"); }
