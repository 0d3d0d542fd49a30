/* Works out which image came from which. */
#ifndef HEAPLEDGER_MODEL_FAMILY_H
#define HEAPLEDGER_MODEL_FAMILY_H

#include "model/analysis.h"

/* Sets each process's `origin`, `parent`, `forks` and `successor`. */
void family_link(Analysis *analysis);

#endif
