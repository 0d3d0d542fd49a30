#include "base/pattern.h"

#include <string.h>

bool pattern_matches(const char *pattern, const char *subject) {
  if (!subject || !*subject) return false;
  bool anchored = *pattern == '^';
  bool after_star = false;
  for (pattern += anchored; *pattern;) {
    if (*pattern == '$') return after_star || !*subject;
    after_star = *pattern == '*';
    if (after_star) {
      anchored = false;
      pattern++;
      continue;
    }
    size_t length = strcspn(pattern, "*$");
    const char *found = memmem(subject, strlen(subject), pattern, length);
    if (!found || (anchored && found != subject)) return false;
    subject = found + length;
    pattern += length;
  }
  return true;
}

bool matches_any(const char *subject, const char *const *patterns) {
  while (*patterns && !pattern_matches(*patterns, subject)) patterns++;
  return *patterns != NULL;
}

bool starts_with_any(const char *subject, const char *const *prefixes) {
  while (subject && *prefixes && strncmp(subject, *prefixes, strlen(*prefixes)) != 0) prefixes++;
  return subject && *prefixes;
}
