/* The names in a perf map. */
#ifndef HEAPLEDGER_CODE_PERF_NAMES_H
#define HEAPLEDGER_CODE_PERF_NAMES_H

#include "code/code.h"

/* The named frame for a line's name, or that of code without one for NULL. V8's names are taken
 * apart, so a function is the same in each of its tiers. */
FrameId perf_name_intern(Code *code, const char *name);

/* Whether V8 gave the name to a function that it interprets. */
bool perf_name_is_interpreted(const char *name);

#endif
