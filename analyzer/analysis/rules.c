#include "analysis/rules.h"

#include "base/error.h"
#include "base/lines.h"

#include <string.h>

static void rule_clear(void *data) {
  Rule *rule = data;
  g_free(rule->category);
  g_free(rule->pattern);
}

static bool parse_kind(const char *text, RuleKind *kind, GError **error) {
  static const char *const names[] = {"function", "file", "module", "thread"};
  for (*kind = 0; *kind < G_N_ELEMENTS(names); ++*kind)
    if (g_ascii_strcasecmp(text, names[*kind]) == 0) return true;
  return fail(error, "the kind must be function, file, module or thread, not '%s'", text);
}

/* A `#` after a space starts a comment. One inside a word is part of it, as in `{lambda()#1}`. */
static void drop_comment(char *line) {
  for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#'))
    if (mark > line && g_ascii_isspace(mark[-1])) {
      *mark = '\0';
      return;
    }
}

static bool parse_rule(char *line, Rule *rule, GError **error) {
  drop_comment(line);
  char *equals = strchr(line, '=');
  char *colon = equals ? strchr(equals, ':') : NULL;
  if (!colon) return fail(error, "expected CATEGORY/PATH = KIND:PATTERN, not '%s'", line);
  *equals = *colon = '\0';
  if (!parse_kind(g_strstrip(equals + 1), &rule->kind, error)) return false;
  if (!line[strspn(line, "/ \t")]) return fail(error, "the category before '=' is missing");
  if (!*g_strstrip(colon + 1))
    return fail(error, "the pattern after ':' is missing; * matches anything");
  rule->category = g_strdup(g_strstrip(line));
  rule->pattern = g_strdup(colon + 1);
  return true;
}

GArray *rules_read(const char *path, GError **error) {
  g_auto(GStrv) lines = lines_read(path, error);
  if (!lines) return NULL;
  g_autoptr(GArray) rules = g_array_new(false, false, sizeof(Rule));
  g_array_set_clear_func(rules, rule_clear);
  for (unsigned i = 0; lines[i]; i++) {
    Rule rule = {.line = i + 1};
    if (!*lines[i]) continue;
    if (!parse_rule(lines[i], &rule, error)) {
      g_prefix_error(error, "%s:%u: ", path, rule.line);
      return NULL;
    }
    g_array_append_val(rules, rule);
  }
  return g_steal_pointer(&rules);
}
