/* Which blocks of a retention graph the suppressions hide. */
#ifndef HEAPLEDGER_LEAKS_SUPPRESSED_H
#define HEAPLEDGER_LEAKS_SUPPRESSED_H

#include "leaks/retention.h"
#include "leaks/suppressions.h"

/* The rule for each block, or NULL: see suppression_spreads(). The array is a HUGE_ARRAY. */
Suppression **find_suppressed(const Retention *retention, Suppressions *suppressions);

#endif
