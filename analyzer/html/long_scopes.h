/* The longest timed scopes of one process, in bounded memory. A scope is never shorter than those
 * inside it, so what is kept still nests. */
#ifndef HEAPLEDGER_HTML_LONG_SCOPES_H
#define HEAPLEDGER_HTML_LONG_SCOPES_H

#include "base/json_out.h"
#include "tables/slices.h"

typedef struct {
  GArray *kept; /* Slice */
  size_t limit;
  int64_t shortest; /* No shorter scope can be among the longest any more. */
  uint64_t seen;
} LongScopes;

void long_scopes_init(LongScopes *scopes, size_t limit);
void long_scopes_clear(LongScopes *scopes);

/* It passes over marks, and ends an unfinished scope with its process. */
void long_scopes_add(LongScopes *scopes, const Process *process, const Slice *slice);

/* Writes the members "scopes", longest first, and "omitted_scopes". */
void long_scopes_write(LongScopes *scopes, const Analysis *analysis, JsonOut *out);

#endif
