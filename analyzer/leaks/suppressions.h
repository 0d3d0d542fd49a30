/* LeakSanitizer's suppressions: those in the user's files, and each program's own. */
#ifndef HEAPLEDGER_LEAKS_SUPPRESSIONS_H
#define HEAPLEDGER_LEAKS_SUPPRESSIONS_H

#include "analysis/analysis.h"

typedef struct {
  uint32_t number; /* Its place in suppressions_all(), from 1. */
  char *pattern;
  char *origin;  /* "leaks.supp:12" or "__lsan_default_suppressions" */
  Amount hidden; /* For the user of a match to add to. */
} Suppression;

typedef struct Suppressions Suppressions;

/* `paths` ends with NULL, or is NULL. Fails on an unreadable file or a bad line. */
Suppressions *suppressions_new(Analysis *analysis, const char *const *paths, GError **error);
void suppressions_free(Suppressions *suppressions);

/* From now on matches the files' rules and the process's own. Returns whether there are any. */
bool suppressions_enter(Suppressions *suppressions, const Process *process);

/* The rule that matches the module, function or file of the innermost frame that any does; or NULL.
 */
Suppression *suppressions_match(Suppressions *suppressions, StackId stack);

/* Every rule (Suppression *) so far, in order. */
const GPtrArray *suppressions_all(const Suppressions *suppressions);

#endif
