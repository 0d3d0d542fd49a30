/* Runs reports as JSON, and picks values out of them. */
#include "harness.h"

json_t *parse_json(const char *text) {
  json_error_t error;
  json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  cr_assert(root, "line %d is not JSON: %s:\n%.2000s", error.line, error.text, text);
  *(json_t **)until_test_ends(g_new(json_t *, 1)) = root;
  return root;
}

/* Whatever a test is about, its subject also tries the ledger. */
static void expect_no_overclaim(json_t *report) {
  json_t *ledger = json_object_get(report, "resident") ?: report;
  json_int_t bytes = json_integer_value(json_object_get(ledger, "overclaimed_bytes"));
  cr_expect_eq(bytes, 0, "the ledger counts %lld bytes more than RSS", bytes);
}

json_t *run_report(Arguments arguments) {
  Arguments command = joined(joined(ARGS(HEAPLEDGER_PATH), arguments), ARGS("--json"));
  json_t *report = parse_json(assert_ok(run_command(command)).out);
  expect_no_overclaim(report);
  return report;
}

json_t *json_at(json_t *root, const char *path) {
  g_auto(GStrv) steps = g_strsplit(path, ".", 0);
  json_t *value = root;
  for (char **step = steps; *step; step++) {
    value = json_is_array(value) ? json_array_get(value, strtoul(*step, NULL, 10))
                                 : json_object_get(value, *step);
  }
  if (!value) cr_assert_fail("no %s in %.4000s", path, json_dumps(root, JSON_ENCODE_ANY));
  return value;
}

int64_t integer_at(json_t *root, const char *path) {
  json_t *value = json_at(root, path);
  if (!json_is_integer(value)) cr_assert_fail("%s is not an integer", path);
  return json_integer_value(value);
}

const char *string_at(json_t *root, const char *path) {
  json_t *value = json_at(root, path);
  if (!json_is_string(value)) cr_assert_fail("%s is not a string", path);
  return json_string_value(value);
}

int64_t sum_of(json_t *array, const char *key) {
  int64_t sum = 0;
  for (size_t i = 0; i < json_array_size(array); i++)
    sum += integer_at(json_array_get(array, i), key);
  return sum;
}

/* `ns::f<int>(char) [clone .cold]` and `f.part.0` are both `f`. */
static bool frame_is(json_t *frame, const char *name) {
  static const char anonymous[] = "(anonymous namespace)::";
  const char *function = json_string_value(json_object_get(frame, "function"));
  if (!function) return false;
  if (g_str_has_prefix(function, anonymous)) function += strlen(anonymous);
  const char *end = function + strcspn(function, "(<[.@");
  const char *colon = memrchr(function, ':', (size_t)(end - function));
  const char *start = colon ? colon + 1 : function;
  while (end > start && end[-1] == ' ') end--;
  return strlen(name) == (size_t)(end - start) && g_str_has_prefix(start, name);
}

bool site_matches(json_t *site, const char *pattern) {
  g_auto(GStrv) names = g_strsplit(pattern, "<", 0);
  char **wanted = names;
  json_t *stack = json_at(site, "stack");
  for (size_t i = 0; *wanted && i < json_array_size(stack); i++)
    if (frame_is(json_array_get(stack, i), *wanted)) wanted++;
  return !*wanted;
}

int64_t sum_matching(json_t *sites, const char *pattern, const char *key) {
  int64_t sum = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    json_t *site = json_array_get(sites, i);
    if (site_matches(site, pattern)) sum += integer_at(site, key);
  }
  return sum;
}

json_t *live_sites(const char *recording) {
  return json_at(REPORT("top", recording, "--by", "live", "--limit", "0"), "sites");
}

const char *warnings_of(json_t *report) {
  json_t *warnings = json_at(report, "warnings");
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < json_array_size(warnings); i++)
    g_string_append_printf(text, "%s\n", json_string_value(json_array_get(warnings, i)));
  return until_test_ends(g_string_free(text, false));
}

bool is_complete(json_t *summary) {
  json_t *processes = json_at(summary, "processes");
  for (size_t i = 0; i < json_array_size(processes); i++)
    if (!json_is_true(json_at(json_array_get(processes, i), "complete"))) return false;
  return json_array_size(processes) > 0;
}

int64_t live_bytes_under(const char *function) {
  return integer_at(REPORT("top", RECORDING, "--by", "live", "--function", function),
                    "total_bytes");
}
