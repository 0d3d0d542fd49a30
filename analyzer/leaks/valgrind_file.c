#include "leaks/valgrind_rule.h"

#include "base/error.h"
#include "base/lines.h"
#include "symbols/names.h"

#include <string.h>

#define KINDS_KEYWORD "match-leak-kinds"

/* A block with no verdict may be lost, and if it is not, it is no leak. */
enum {
  DEFINITE = 1 << VERDICT_LOST | 1 << VERDICT_UNCHECKED,
  ALL_KINDS = (1 << VERDICT_COUNT) - 1,
};

static const struct {
  const char *name;
  unsigned verdicts;
} leak_kinds[] = {
    {"definite", DEFINITE},
    {"indirect", 1 << VERDICT_INDIRECT},
    {"possible", 1 << VERDICT_POSSIBLE},
    {"reachable", 1 << VERDICT_REACHABLE},
    {"all", ALL_KINDS},
    {"none", 0},
};

static void step_clear(void *element) {
  RuleStep *step = element;
  g_free(step->glob);
  g_free(step->demangled);
  g_free(step->untemplated);
  g_byte_array_unref(step->answers);
}

void valgrind_rule_free(ValgrindRule *rule) {
  g_free(rule->name);
  g_array_unref(rule->steps);
  g_free(rule);
}

static bool is_word(char *text, const char *word) {
  return g_ascii_strcasecmp(g_strstrip(text), word) == 0;
}

/* ---- Frames ---------------------------------------------------------------------------------- */

/* Only `*` and `?` are special to valgrind. */
static char *glob_of(const char *pattern, size_t length) {
  GString *glob = g_string_new(NULL);
  for (size_t i = 0; i < length; i++) {
    if (pattern[i] == '[' || pattern[i] == '\\') g_string_append_c(glob, '\\');
    g_string_append_c(glob, pattern[i]);
  }
  return g_string_free(glob, false);
}

/* A symbol's version is that of the machine on which the rule was written. */
static RuleStep function_step(const char *pattern) {
  g_autofree char *name = g_strndup(pattern, strcspn(pattern, "@"));
  RuleStep step = {STEP_FUNCTION, .glob = glob_of(name, strlen(name))};
  if (!strpbrk(name, "*?")) step.demangled = name_of_symbol(name);
  if (strchr(name, '<')) step.untemplated = glob_of(name, strcspn(name, "<"));
  return step;
}

static RuleStep source_step(const char *pattern) {
  const char *colon = strrchr(pattern, ':');
  guint64 line = 0;
  bool has_line = colon && g_ascii_string_to_unsigned(colon + 1 + strspn(colon + 1, " \t"), 10, 0,
                                                      UINT32_MAX, &line, NULL);
  g_autofree char *file =
      g_strndup(pattern, has_line ? (size_t)(colon - pattern) : strlen(pattern));
  return (RuleStep){STEP_SOURCE, glob_of(file, strlen(g_strchomp(file))), .line = (uint32_t)line};
}

/* False if the line is no frame. */
static bool add_step(ValgrindRule *rule, const char *line) {
  RuleStep step = {STEP_ANY_FRAMES, .glob = NULL};
  const char *function = line_value(line, "fun"), *object = line_value(line, "obj");
  const char *source = line_value(line, "src");
  if (function)
    step = function_step(function);
  else if (object)
    step = (RuleStep){STEP_OBJECT, .glob = glob_of(object, strlen(object))};
  else if (source)
    step = source_step(source);
  else if (strcmp(line, "...") != 0 && strcmp(line, "\u2026") != 0)
    return false;
  step.answers = g_byte_array_new();
  rule->frames += step.kind != STEP_ANY_FRAMES;
  g_array_append_val(rule->steps, step);
  return true;
}

/* ---- Entries --------------------------------------------------------------------------------- */

static bool read_kinds(ValgrindRule *rule, const char *list, GError **error) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  if (!*words) return lines_fail(error, "a list of leak kinds", list);
  rule->verdicts = 0;
  for (char **word = words; *word; word++) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(leak_kinds) && !is_word(*word, leak_kinds[i].name)) i++;
    if (i == G_N_ELEMENTS(leak_kinds))
      return lines_fail(error, "definite, indirect, possible, reachable, all or none", *word);
    rule->verdicts |= leak_kinds[i].verdicts;
  }
  return true;
}

/* "Memcheck:Leak", or "Addrcheck,Memcheck:Leak". */
static bool read_tool(const char *line, bool *is_about_leaks, GError **error) {
  g_auto(GStrv) parts = g_strsplit(line, ":", 2);
  if (g_strv_length(parts) != 2 || line_value(line, "fun") || line_value(line, "obj") ||
      line_value(line, "src") || line_value(line, KINDS_KEYWORD))
    return lines_fail(error, "a line such as Memcheck:Leak after the entry's name", line);
  g_auto(GStrv) tools = g_strsplit(parts[0], ",", -1);
  for (char **tool = tools; *tool; tool++)
    *is_about_leaks |= is_word(*tool, "Memcheck") && is_word(parts[1], "Leak");
  return true;
}

static bool read_leak_line(ValgrindRule *rule, const char *line, GError **error) {
  const char *kinds = line_value(line, KINDS_KEYWORD);
  if (kinds) return read_kinds(rule, kinds, error);
  return add_step(rule, line) || lines_fail(error, "fun:, obj:, src:, ... or }", line);
}

static bool read_entry(ValgrindRule *rule, char *const *lines, size_t *index, GError **error) {
  size_t start = *index, seen = 0;
  bool is_about_leaks = false;
  while (lines[++*index] && strcmp(lines[*index], "{") != 0) {
    const char *line = lines[*index];
    if (!*line) continue;
    if (seen >= 2 && strcmp(line, "}") == 0)
      return !is_about_leaks || rule->frames ||
             fail(error, "the entry has no line with fun:, obj: or src:");
    if (seen == 0) rule->name = g_strdup(line);
    if (seen == 1 && !read_tool(line, &is_about_leaks, error)) return false;
    if (seen == 1 && is_about_leaks) rule->verdicts = ALL_KINDS;
    if (seen >= 2 && is_about_leaks && !read_leak_line(rule, line, error)) return false;
    seen++;
  }
  *index = start;
  return fail(error, "this { has no }");
}

ValgrindRule *valgrind_rule_read(char *const *lines, size_t *index, GError **error) {
  g_autoptr(ValgrindRule) rule = g_new0(ValgrindRule, 1);
  rule->steps = g_array_new(false, false, sizeof(RuleStep));
  g_array_set_clear_func(rule->steps, step_clear);
  return read_entry(rule, lines, index, error) ? g_steal_pointer(&rule) : NULL;
}
