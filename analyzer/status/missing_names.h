/* Code without names, in which a function that the user asked for may hide. The C and C++ runtimes
 * are left aside: they come stripped on every system, and allocate for their callers. */
#ifndef HEAPLEDGER_STATUS_MISSING_NAMES_H
#define HEAPLEDGER_STATUS_MISSING_NAMES_H

#include "analysis/analysis.h"

/* A module on the selected processes' stacks, or NULL. It is a stripped program, unless that came
 * with the system as a shell does. If no function is known to match `pattern`, it is any stripped
 * module. `pattern` may be NULL. */
const Module *module_that_hides_functions(Analysis *analysis, const char *pattern);

/* Likewise, a program that has no frame with a file. */
const Module *module_that_hides_files(Analysis *analysis);

#endif
