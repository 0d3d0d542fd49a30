/* Gives every block exactly one category: its scope's or pool's, else that of the rules, else the
 * library or program that asked for it. */
#ifndef HEAPLEDGER_ANALYSIS_CLASSIFIER_H
#define HEAPLEDGER_ANALYSIS_CLASSIFIER_H

#include "analysis/analysis.h"
#include "analysis/rules.h"

/* `rules_path` may be NULL. Fails on a bad rules file. */
Classifier *classifier_new(const char *rules_path, GError **error);
void classifier_free(Classifier *classifier);
bool classifier_uses_thread_names(const Classifier *classifier);

/* Each stack is judged once. It never fails. */
CategoryId category_of(Analysis *analysis, const Bin *bin);

/* The same as if there were no rules. It needs no symbols. */
CategoryId default_category_of(Analysis *analysis, const Bin *bin);
bool classifier_has_rules(const Classifier *classifier);
bool classifier_has_rule_of(const Classifier *classifier, RuleKind kind);

/* Adds the category of every rule to the tree, also of those that have matched nothing. */
void categories_add_those_of_rules(Analysis *analysis);

/* Warns of each rule that has not decided any block's category so far. */
void categories_warn_of_unused_rules(Analysis *analysis);

#endif
