/* An entry of a valgrind suppression file: read by valgrind_file.c, matched by valgrind_rule.c. */
#ifndef HEAPLEDGER_LEAKS_VALGRIND_RULE_H
#define HEAPLEDGER_LEAKS_VALGRIND_RULE_H

#include "leaks/retention.h"
#include "leaks/spellings.h"

typedef enum { STEP_ANY_FRAMES, STEP_FUNCTION, STEP_OBJECT, STEP_SOURCE } StepKind;

typedef struct {
  StepKind kind;
  char *glob;          /* For fnmatch(). */
  char *demangled;     /* Of a function, for calls that have no symbol; or NULL. */
  char *untemplated;   /* Likewise: the glob up to its template arguments; or NULL. */
  uint32_t line;       /* Of a source file, or 0 for any. */
  GByteArray *answers; /* Private. */
} RuleStep;

typedef struct {
  char *name;
  unsigned verdicts; /* A bit for each Verdict that it hides. None if it is not about leaks. */
  unsigned frames;   /* How many of the steps are not "...". */
  GArray *steps;     /* RuleStep, innermost first. */
} ValgrindRule;

/* Reads the entry whose "{" is at `lines[*index]`, and leaves `*index` at its "}". On failure, it
 * is at the line that the error is about. `lines` are as lines_split() gives them. */
ValgrindRule *valgrind_rule_read(char *const *lines, size_t *index, GError **error);
void valgrind_rule_free(ValgrindRule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValgrindRule, valgrind_rule_free)

/* `calls` (Spelling *) are those of a stack, innermost first. Use a rule with only one Speller. */
bool valgrind_rule_matches(const ValgrindRule *rule, AllocatorSpelling allocator,
                           const GPtrArray *calls);

#endif
