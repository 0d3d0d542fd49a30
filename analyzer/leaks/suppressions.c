#include "leaks/suppressions.h"

#include "base/hash.h"
#include "base/lines.h"
#include "base/pattern.h"

#include <string.h>

#define OWN_ORIGIN "__lsan_default_suppressions"
#define KEYWORD "leak"

struct Suppressions {
  Analysis *analysis;
  GPtrArray *all; /* Suppression *. The files' come first. */
  guint file_rule_count;
  GHashTable *own_rules; /* By pattern: many processes run one program. */
  char *own_text;        /* Of the current process. */
  GPtrArray *active;
  uint64_t files_hash;
  unsigned valgrind_verdicts; /* Those that any of valgrind's rules hides. */
  Speller *speller;
  GHashTable *by_call, *by_stack; /* The matches of `active` so far. */
};

static void suppression_free(void *element) {
  Suppression *rule = element;
  g_free(rule->pattern);
  g_free(rule->origin);
  g_clear_pointer(&rule->valgrind, valgrind_rule_free);
  g_free(rule);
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

/* Leaves `*index` at the rule's last line, or at the bad one. */
static bool load_rule(Suppressions *suppressions, const char *path, char *const *lines,
                      size_t *index, GError **error) {
  g_autofree char *origin = g_strdup_printf("%s:%zu", path, *index + 1);
  const char *pattern = line_value(lines[*index], KEYWORD);
  if (pattern) return add_rule(suppressions, pattern, g_steal_pointer(&origin));
  if (strcmp(lines[*index], "{") != 0)
    return lines_fail(error, "leak:PATTERN, as for LeakSanitizer, or {, as for valgrind",
                      lines[*index]);
  g_autoptr(ValgrindRule) entry = valgrind_rule_read(lines, index, error);
  if (!entry || !entry->verdicts) return entry != NULL;
  suppressions->valgrind_verdicts |= entry->verdicts;
  Suppression *rule = add_rule(suppressions, entry->name, g_steal_pointer(&origin));
  rule->valgrind = g_steal_pointer(&entry);
  return true;
}

static bool load(Suppressions *suppressions, const char *path, GError **error) {
  g_auto(GStrv) lines = lines_read(path, error);
  if (!lines) return false;
  for (char **line = lines; *line; line++)
    suppressions->files_hash = hash_step(hash_text(suppressions->files_hash, *line), '\n');
  for (size_t i = 0; lines[i]; i++) {
    if (!*lines[i] || load_rule(suppressions, path, lines, &i, error)) continue;
    g_prefix_error(error, "%s:%zu: ", path, i + 1);
    return false;
  }
  return true;
}

Suppressions *suppressions_new(Analysis *analysis, const char *const *paths, GError **error) {
  Suppressions *suppressions = g_new(Suppressions, 1);
  *suppressions = (Suppressions){.analysis = analysis,
                                 .all = g_ptr_array_new_with_free_func(suppression_free),
                                 .own_rules = g_hash_table_new(g_str_hash, g_str_equal),
                                 .active = g_ptr_array_new(),
                                 .by_call = g_hash_table_new(NULL, NULL),
                                 .speller = speller_new(analysis->code),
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
  speller_free(suppressions->speller);
  g_hash_table_unref(suppressions->by_call);
  g_hash_table_unref(suppressions->by_stack);
  g_free(suppressions->own_text);
  g_free(suppressions);
}

static void activate_own_rule(Suppressions *suppressions, const char *line) {
  const char *pattern = line_value(line, KEYWORD);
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
    g_hash_table_remove_all(suppressions->by_call);
    g_hash_table_remove_all(suppressions->by_stack);
    g_ptr_array_set_size(suppressions->active, (int)suppressions->file_rule_count);
    g_auto(GStrv) lines = lines_split(text);
    for (size_t i = 0; lines[i]; i++)
      if (*lines[i]) activate_own_rule(suppressions, lines[i]);
  }
  return suppressions->active->len > 0;
}

uint64_t suppressions_fingerprint(const Suppressions *suppressions) {
  uint64_t hash = suppressions->files_hash;
  for (guint i = 0; i < suppressions->active->len; i++) {
    const Suppression *rule = suppressions->active->pdata[i];
    hash = hash_text(hash_step(hash, rule->number), rule->pattern);
  }
  return hash;
}

/* ---- Matching -------------------------------------------------------------------------------- */

/* Without its symbol a template's return type is not known, so a pattern may begin with any. */
static bool matches_past_return_type(const char *pattern, const char *function) {
  int depth = 0;
  for (const char *at = pattern; function && *at && *at != '('; at++) {
    depth += (*at == '<') - (*at == '>');
    if (*at != ' ' || depth || !strchr(at, '<')) continue;
    g_autofree char *rest = g_strconcat("^", at + 1, NULL);
    if (pattern_matches(rest, function)) return true;
  }
  return false;
}

static bool lsan_rule_matches(const char *pattern, const Spelling *call) {
  if (call->is_gap) return false;
  const char *module = call->module || call->is_allocator ? call->module : "<unknown module>";
  if (pattern_matches(pattern, module) || pattern_matches(pattern, call->real_module) ||
      pattern_matches(pattern, call->source.file))
    return true;
  for (guint i = 0; i < call->lsan_names->len; i++)
    if (pattern_matches(pattern, call->lsan_names->pdata[i])) return true;
  return !call->has_symbol && matches_past_return_type(pattern, call->source.function);
}

static Suppression *match_call(Suppressions *suppressions, const Spelling *call) {
  void *found = NULL;
  if (g_hash_table_lookup_extended(suppressions->by_call, call, NULL, &found)) return found;
  for (guint i = 0; i < suppressions->active->len && !found; i++) {
    Suppression *rule = suppressions->active->pdata[i];
    if (!rule->valgrind && lsan_rule_matches(rule->pattern, call)) found = rule;
  }
  g_hash_table_insert(suppressions->by_call, (void *)call, found);
  return found;
}

/* The rule for the innermost call that has one. */
static Suppression *match_lsan(Suppressions *suppressions, const Spelling *allocator,
                               const GPtrArray *calls) {
  Suppression *rule = match_call(suppressions, allocator);
  for (guint i = 0; i < calls->len && !rule; i++) rule = match_call(suppressions, calls->pdata[i]);
  return rule;
}

static Suppression *match_stack(Suppressions *suppressions, StackId stack, Verdict verdict) {
  g_autoptr(GPtrArray) calls = g_ptr_array_new();
  FOR_EACH_FRAME(frame, suppressions->analysis->code->stacks, stack)
    g_ptr_array_extend(calls, (GPtrArray *)speller_frame(suppressions->speller, frame), NULL, NULL);
  if (!calls->len) return NULL;
  AllocatorSpelling allocator = speller_allocator(suppressions->speller, stack);
  Suppression *found =
      verdict == VERDICT_REACHABLE ? NULL : match_lsan(suppressions, allocator.called, calls);
  for (guint i = 0; i < suppressions->active->len && !found; i++) {
    Suppression *rule = suppressions->active->pdata[i];
    if (rule->valgrind && rule->valgrind->verdicts >> verdict & 1 &&
        valgrind_rule_matches(rule->valgrind, allocator, calls))
      found = rule;
  }
  return found;
}

Suppression *suppressions_match(Suppressions *suppressions, StackId stack, Verdict verdict) {
  if (verdict == VERDICT_REACHABLE && !(suppressions->valgrind_verdicts >> verdict & 1))
    return NULL;
  void *key = GSIZE_TO_POINTER((size_t)stack * VERDICT_COUNT + verdict), *rule = NULL;
  if (g_hash_table_lookup_extended(suppressions->by_stack, key, NULL, &rule)) return rule;
  rule = match_stack(suppressions, stack, verdict);
  g_hash_table_insert(suppressions->by_stack, key, rule);
  return rule;
}

const GPtrArray *suppressions_all(const Suppressions *suppressions) { return suppressions->all; }
