/* Works out which image came from which. */
#ifndef HEAPLEDGER_ANALYSIS_FAMILY_H
#define HEAPLEDGER_ANALYSIS_FAMILY_H

#include "analysis/analysis.h"

/* Sets each process's `origin`, `parent`, `forks` and `successor`. */
void family_link(Analysis *analysis);

#endif
