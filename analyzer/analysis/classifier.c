#include "analysis/classifier.h"

#include "base/pattern.h"
#include "code/packages.h"

/* What is known of a frame or a thread: 0 until it is judged, then NO_RULE or a rule's index plus
 * FIRST_RULE. */
enum { NO_RULE = 1, FIRST_RULE = 2 };

typedef struct {
  CategoryId category; /* 0 until it is judged. */
  bool by_rule;
} Judgement;

struct Classifier {
  char *path;
  GArray *rules;
  unsigned kinds; /* A bit for each RuleKind in use. */
  Vector of_stack, rule_of_frame, rule_of_thread, of_rule, of_module;
  Vector of_package;  /* PackageClue, by frame. */
  Vector has_no_clue; /* bool, by stack: none of its frames decides. */
};

Classifier *classifier_new(const char *rules_path, GError **error) {
  GArray *rules =
      rules_path ? rules_read(rules_path, error) : g_array_new(false, false, sizeof(Rule));
  if (!rules) return NULL;
  Classifier *classifier = g_new(Classifier, 1);
  *classifier = (Classifier){.path = g_strdup(rules_path), .rules = rules};
  for (guint i = 0; i < rules->len; i++)
    classifier->kinds |= 1U << g_array_index(rules, Rule, i).kind;
  return classifier;
}

void classifier_free(Classifier *classifier) {
  g_free(classifier->path);
  g_array_unref(classifier->rules);
  vector_clear(&classifier->of_stack);
  vector_clear(&classifier->rule_of_frame);
  vector_clear(&classifier->rule_of_thread);
  vector_clear(&classifier->of_rule);
  vector_clear(&classifier->of_module);
  vector_clear(&classifier->of_package);
  vector_clear(&classifier->has_no_clue);
  g_free(classifier);
}

bool classifier_has_rules(const Classifier *classifier) { return classifier->kinds; }

bool classifier_has_rule_of(const Classifier *classifier, RuleKind kind) {
  return classifier->kinds & 1U << kind;
}

bool classifier_uses_thread_names(const Classifier *classifier) {
  return classifier_has_rule_of(classifier, RULE_THREAD);
}

/* `subjects` is indexed by RuleKind. Modules match by path or by name, so that ^ is of use. */
static uint32_t first_rule(const Classifier *classifier, const char *const *subjects,
                           const char *module_name) {
  for (guint i = 0; i < classifier->rules->len; i++) {
    const Rule *rule = &g_array_index(classifier->rules, Rule, i);
    if (pattern_matches(rule->pattern, subjects[rule->kind]) ||
        (rule->kind == RULE_MODULE && pattern_matches(rule->pattern, module_name)))
      return i + FIRST_RULE;
  }
  return NO_RULE;
}

static uint32_t judge_frame(const Analysis *analysis, FrameId id) {
  const Classifier *classifier = analysis->classifier;
  const Frame *frame = code_frame(analysis->code, id);
  if (frame_is_marker(frame)) return NO_RULE;
  g_autofree char *package = frame->module ? NULL : package_of(analysis->code, frame);
  const char *name = frame->module ? frame->module->name : package;
  const char *subjects[RULE_THREAD + 1] = {[RULE_MODULE] =
                                               frame->module ? frame->module->identity.path : NULL};
  if (!(classifier->kinds & (1U << RULE_FUNCTION | 1U << RULE_FILE)))
    return first_rule(classifier, subjects, name);

  const SourceFrames *source = code_source(analysis->code, id);
  uint32_t rule = NO_RULE;
  for (size_t i = 0; i < source->count && rule == NO_RULE; i++) {
    subjects[RULE_FUNCTION] = source->frames[i].function;
    subjects[RULE_FILE] = source->frames[i].file;
    rule = first_rule(classifier, subjects, name);
  }
  return rule;
}

static CategoryId category_of_rule(const Analysis *analysis, uint32_t number) {
  Rule *rule = &g_array_index(analysis->classifier->rules, Rule, number - FIRST_RULE);
  CategoryId *category = VECTOR_AT(&analysis->classifier->of_rule, CategoryId, number);
  if (!*category) *category = category_tree_add(analysis->categories, rule->category);
  rule->used = true;
  category_tree_use(analysis->categories, *category);
  return *category;
}

static bool acts_for_python(const Module *module) {
  return !module || (!module->loader && (module->runtime || module_is_python(module) ||
                                         g_str_has_prefix(module->name, "libffi.")));
}

typedef struct {
  bool is_known;
  bool decides; /* It has a package, or else is of another library. */
  CategoryId package;
} PackageClue;

static PackageClue clue_of(const Analysis *analysis, FrameId id) {
  const Frame *frame = code_frame(analysis->code, id);
  g_autofree char *name = package_of(analysis->code, frame);
  if (!name) return (PackageClue){true, !acts_for_python(frame->module), NO_CATEGORY};
  return (PackageClue){true, true,
                       category_tree_add_child(analysis->categories, NO_CATEGORY, name)};
}

/* The package of the innermost Python code or extension, unless another library comes first. */
static CategoryId package_category(const Analysis *analysis, StackId stack) {
  Classifier *classifier = analysis->classifier;
  StackWalk walk = stack_walk(analysis->code->stacks, stack);
  for (FrameId id = 0; stack_next(&walk, &id);) {
    PackageClue *clue = VECTOR_AT(&classifier->of_package, PackageClue, id);
    if (!clue->is_known) *clue = clue_of(analysis, id);
    if (clue->decides) return clue->package;
    if (walk.left == walk.part->kept &&
        *VECTOR_AT(&classifier->has_no_clue, bool, walk.part->holder))
      break;
  }
  *VECTOR_AT(&classifier->has_no_clue, bool, stack) = true;
  return NO_CATEGORY;
}

/* The first module that is not the runtime, or else the first of all. The search stops at the
 * loader, which allocates for its own use and runs the runtime's constructors. */
static CategoryId default_category(const Analysis *analysis, StackId stack) {
  CategoryId package = package_category(analysis, stack);
  if (package) return package;
  const Module *owner = NULL;
  FOR_EACH_FRAME(frame, analysis->code->stacks, stack) {
    const Module *module = code_frame(analysis->code, frame)->module;
    if (!module) continue;
    if (owner && module->loader) break;
    if (!owner || !module->runtime) owner = module;
    if (!owner->runtime || owner->loader) break;
  }
  if (!owner || owner->loader) return owner ? CATEGORY_LOADER : CATEGORY_UNKNOWN;
  CategoryId *category = VECTOR_AT(&analysis->classifier->of_module, CategoryId, owner->id);
  if (!*category) *category = category_tree_add(analysis->categories, owner->name);
  return *category;
}

static Judgement judge_stack(const Analysis *analysis, StackId stack) {
  Classifier *classifier = analysis->classifier;
  FOR_EACH_FRAME(frame, analysis->code->stacks, classifier->kinds ? stack : NO_STACK) {
    uint32_t *rule = VECTOR_AT(&classifier->rule_of_frame, uint32_t, frame);
    if (!*rule) *rule = judge_frame(analysis, frame);
    if (*rule != NO_RULE) return (Judgement){category_of_rule(analysis, *rule), true};
  }
  return (Judgement){default_category(analysis, stack), false};
}

static uint32_t rule_of_thread(const Analysis *analysis, Utid utid) {
  uint32_t *rule = VECTOR_AT(&analysis->classifier->rule_of_thread, uint32_t, utid);
  const char *subjects[] = {[RULE_THREAD] = analysis_thread(analysis, utid)->name};
  if (!*rule) *rule = first_rule(analysis->classifier, subjects, NULL);
  return *rule;
}

CategoryId category_of(Analysis *analysis, const Bin *bin) {
  if (bin->declared_category) return bin->declared_category;
  Classifier *classifier = analysis->classifier;
  Judgement *judgement = VECTOR_AT(&classifier->of_stack, Judgement, bin->stack);
  if (G_UNLIKELY(!judgement->category)) {
    *judgement = judge_stack(analysis, bin->stack);
    category_tree_use(analysis->categories, judgement->category);
  }
  if (G_LIKELY(judgement->by_rule || !classifier_uses_thread_names(classifier)))
    return judgement->category;
  uint32_t rule = rule_of_thread(analysis, bin->thread);
  return rule == NO_RULE ? judgement->category : category_of_rule(analysis, rule);
}

CategoryId default_category_of(Analysis *analysis, const Bin *bin) {
  return bin->declared_category ?: default_category(analysis, bin->stack);
}

void categories_add_those_of_rules(Analysis *analysis) {
  const GArray *rules = analysis->classifier->rules;
  for (guint i = 0; i < rules->len; i++)
    category_tree_use(
        analysis->categories,
        category_tree_add(analysis->categories, g_array_index(rules, Rule, i).category));
}

void categories_warn_of_unused_rules(Analysis *analysis) {
  const Classifier *classifier = analysis->classifier;
  if (classifier->path && classifier->rules->len == 0)
    warnings_add(analysis->warnings, "%s has no rules.", classifier->path);
  for (guint i = 0; i < classifier->rules->len; i++) {
    const Rule *rule = &g_array_index(classifier->rules, Rule, i);
    if (!rule->used)
      warnings_add(analysis->warnings,
                   "%s:%u: the rule for '%s' matched nothing, or lost to other rules.",
                   classifier->path, rule->line, rule->pattern);
  }
}
