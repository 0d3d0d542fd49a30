/* The longest timed scopes of one process, in bounded memory. A scope is never shorter than those
 * inside it, so what is kept still nests. */
#ifndef HEAPLEDGER_HTML_LONG_SCOPES_H
#define HEAPLEDGER_HTML_LONG_SCOPES_H

#include "analysis/analysis.h"
#include "base/json_out.h"

/* Writes the members "scopes", longest first, and "omitted_scopes". An unfinished scope ends with
 * its process. If the process has any, it takes a replay, once. */
void long_scopes_write(Analysis *analysis, const Process *process, size_t limit, JsonOut *out);

#endif
