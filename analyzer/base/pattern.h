/* The patterns of LeakSanitizer's suppression files, which rules and filters use too. */
#ifndef HEAPLEDGER_BASE_PATTERN_H
#define HEAPLEDGER_BASE_PATTERN_H

#include <stdbool.h>

/* A case-sensitive search for a substring. `*` is any run of characters, a leading `^` anchors at
 * the start, and `$` anchors at the end and ends the pattern. As in LeakSanitizer, each literal
 * piece takes its leftmost place and is never moved. A NULL or empty subject never matches. */
bool pattern_matches(const char *pattern, const char *subject);

/* A list for the two below. */
#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

bool matches_any(const char *subject, const char *const *patterns);
/* The prefixes are plain text. The subject may be NULL. */
bool starts_with_any(const char *subject, const char *const *prefixes);

#endif
