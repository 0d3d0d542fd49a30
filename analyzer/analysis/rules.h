/* A rules file: one `CATEGORY/PATH = KIND:PATTERN` a line. */
#ifndef HEAPLEDGER_ANALYSIS_RULES_H
#define HEAPLEDGER_ANALYSIS_RULES_H

#include <glib.h>
#include <stdbool.h>

typedef enum { RULE_FUNCTION, RULE_FILE, RULE_MODULE, RULE_THREAD } RuleKind;

typedef struct {
  char *category, *pattern;
  RuleKind kind;
  unsigned line;
  bool used;
} Rule;

/* An array of Rule; or NULL, with an error that names the file and the line. */
GArray *rules_read(const char *path, GError **error);

#endif
