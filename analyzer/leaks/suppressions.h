/* Suppressions: LeakSanitizer's and valgrind's in the user's files, and each program's own. */
#ifndef HEAPLEDGER_LEAKS_SUPPRESSIONS_H
#define HEAPLEDGER_LEAKS_SUPPRESSIONS_H

#include "leaks/valgrind_rule.h"

typedef struct {
  uint32_t number;        /* Its place in suppressions_all(), from 1. */
  char *pattern;          /* Or the name of valgrind's entry. */
  ValgrindRule *valgrind; /* NULL for a rule of LeakSanitizer's. */
  char *origin;           /* "leaks.supp:12" or "__lsan_default_suppressions" */
  Amount hidden;          /* For the user of a match to add to. */
} Suppression;

typedef struct Suppressions Suppressions;

/* `paths` ends with NULL, or is NULL. Fails on an unreadable file or a bad line. */
Suppressions *suppressions_new(Analysis *analysis, const char *const *paths, GError **error);
void suppressions_free(Suppressions *suppressions);

/* From now on matches the files' rules and the process's own. Returns whether there are any. */
bool suppressions_enter(Suppressions *suppressions, const Process *process);

/* A rule that hides the blocks of that stack and verdict, or NULL. */
Suppression *suppressions_match(Suppressions *suppressions, StackId stack, Verdict verdict);

/* Whether it also hides what only those blocks hold. valgrind judges each block by itself, but
 * leaves the indirect ones out of its errors. */
static inline bool suppression_spreads(const Suppression *rule, Verdict verdict) {
  return !rule->valgrind || verdict <= VERDICT_INDIRECT;
}

/* A hash of the text and the numbers of the rules that now apply. */
uint64_t suppressions_fingerprint(const Suppressions *suppressions);

/* Every rule (Suppression *) so far, in order. */
const GPtrArray *suppressions_all(const Suppressions *suppressions);

#endif
