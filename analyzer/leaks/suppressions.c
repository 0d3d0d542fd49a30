#include "leaks/suppressions.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/pattern.h"
#include "base/text.h"

#include <string.h>

#define OWN_ORIGIN "__lsan_default_suppressions"
enum { QUOTED_COLUMNS = 60 };

struct Suppressions {
  Analysis *analysis;
  GPtrArray *all; /* Suppression *. The files' come first. */
  guint file_rule_count;
  GHashTable *own_rules; /* By pattern: many processes run one program. */
  char *own_text;        /* Of the current process. */
  GPtrArray *active;
  GHashTable *by_frame, *by_stack; /* The matches of `active` so far. */
};

static void suppression_free(void *element) {
  Suppression *rule = element;
  g_free(rule->pattern);
  g_free(rule->origin);
  g_free(rule);
}

/* Returns the pattern in `line`, or NULL if that is no rule. */
static const char *parse_rule(const char *line) {
  static const char keyword[] = "leak";
  if (g_ascii_strncasecmp(line, keyword, strlen(keyword)) != 0) return NULL;
  line += strlen(keyword);
  line += strspn(line, " \t");
  return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

/* Takes over `origin`. */
static Suppression *add_rule(Suppressions *suppressions, const char *pattern, char *origin) {
  Suppression *rule = g_new0(Suppression, 1);
  rule->pattern = g_strdup(pattern);
  rule->origin = origin;
  g_ptr_array_add(suppressions->all, rule);
  rule->number = suppressions->all->len;
  if (!*pattern)
    warnings_add(suppressions->analysis->warnings,
                 "The suppression in %s has no pattern, so it hides every leak.", origin);
  return rule;
}

static bool load(Suppressions *suppressions, const char *path, GError **error) {
  g_auto(GStrv) lines = lines_read(path, error);
  for (size_t i = 0; lines && lines[i]; i++) {
    if (!*lines[i]) continue;
    const char *pattern = parse_rule(lines[i]);
    if (!pattern) {
      g_autofree char *quoted = text_fit(lines[i], QUOTED_COLUMNS);
      return fail(error, "%s:%zu: expected leak:PATTERN, as for LeakSanitizer, but found '%s'",
                  path, i + 1, quoted);
    }
    add_rule(suppressions, pattern, g_strdup_printf("%s:%zu", path, i + 1));
  }
  return lines != NULL;
}

Suppressions *suppressions_new(Analysis *analysis, const char *const *paths, GError **error) {
  Suppressions *suppressions = g_new(Suppressions, 1);
  *suppressions = (Suppressions){.analysis = analysis,
                                 .all = g_ptr_array_new_with_free_func(suppression_free),
                                 .own_rules = g_hash_table_new(g_str_hash, g_str_equal),
                                 .active = g_ptr_array_new(),
                                 .by_frame = g_hash_table_new(NULL, NULL),
                                 .by_stack = g_hash_table_new(NULL, NULL)};
  for (; paths && *paths; paths++) {
    if (load(suppressions, *paths, error)) continue;
    suppressions_free(suppressions);
    return NULL;
  }
  suppressions->file_rule_count = suppressions->all->len;
  g_ptr_array_extend(suppressions->active, suppressions->all, NULL, NULL);
  return suppressions;
}

void suppressions_free(Suppressions *suppressions) {
  g_ptr_array_unref(suppressions->all);
  g_ptr_array_unref(suppressions->active);
  g_hash_table_unref(suppressions->own_rules);
  g_hash_table_unref(suppressions->by_frame);
  g_hash_table_unref(suppressions->by_stack);
  g_free(suppressions->own_text);
  g_free(suppressions);
}

static void activate_own_rule(Suppressions *suppressions, const char *line) {
  const char *pattern = parse_rule(line);
  if (!pattern) {
    warnings_add(suppressions->analysis->warnings,
                 "A line of " OWN_ORIGIN " is not leak:PATTERN, and was skipped: '%s'.", line);
    return;
  }
  Suppression *rule = g_hash_table_lookup(suppressions->own_rules, pattern);
  if (!rule) {
    rule = add_rule(suppressions, pattern, g_strdup(OWN_ORIGIN));
    g_hash_table_insert(suppressions->own_rules, rule->pattern, rule);
  }
  g_ptr_array_add(suppressions->active, rule);
}

bool suppressions_enter(Suppressions *suppressions, const Process *process) {
  const char *text = process->suppressions ? process->suppressions->str : "";
  if (g_strcmp0(text, suppressions->own_text) != 0) {
    g_free(suppressions->own_text);
    suppressions->own_text = g_strdup(text);
    g_hash_table_remove_all(suppressions->by_frame);
    g_hash_table_remove_all(suppressions->by_stack);
    g_ptr_array_set_size(suppressions->active, (int)suppressions->file_rule_count);
    g_auto(GStrv) lines = lines_split(text);
    for (size_t i = 0; lines[i]; i++)
      if (*lines[i]) activate_own_rule(suppressions, lines[i]);
  }
  return suppressions->active->len > 0;
}

static Suppression *match_text(const Suppressions *suppressions, const char *subject) {
  for (guint i = 0; i < suppressions->active->len; i++) {
    Suppression *rule = suppressions->active->pdata[i];
    if (pattern_matches(rule->pattern, subject)) return rule;
  }
  return NULL;
}

static Suppression *match_frame(Suppressions *suppressions, FrameId id) {
  Code *code = suppressions->analysis->code;
  const Module *module = code_frame(code, id)->module;
  if (!module) return NULL;
  Suppression *rule = match_text(suppressions, module->identity.path);
  const SourceFrames *calls = rule ? NULL : code_source(code, id);
  for (size_t i = 0; !rule && i < calls->count; i++) {
    rule = match_text(suppressions, calls->frames[i].function);
    if (!rule) rule = match_text(suppressions, calls->frames[i].file);
  }
  return rule;
}

static Suppression *remembered(Suppressions *suppressions, GHashTable *memory, uint32_t id,
                               Suppression *(*match)(Suppressions *, uint32_t)) {
  void *rule = NULL;
  if (g_hash_table_lookup_extended(memory, GUINT_TO_POINTER(id), NULL, &rule)) return rule;
  rule = match(suppressions, id);
  g_hash_table_insert(memory, GUINT_TO_POINTER(id), rule);
  return rule;
}

static Suppression *match_stack(Suppressions *suppressions, StackId stack) {
  FOR_EACH_FRAME(frame, suppressions->analysis->code->stacks, stack) {
    Suppression *rule = remembered(suppressions, suppressions->by_frame, frame, match_frame);
    if (rule) return rule;
  }
  return NULL;
}

Suppression *suppressions_match(Suppressions *suppressions, StackId stack) {
  return remembered(suppressions, suppressions->by_stack, stack, match_stack);
}

const GPtrArray *suppressions_all(const Suppressions *suppressions) { return suppressions->all; }
