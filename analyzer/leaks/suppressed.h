/* Which blocks of a retention graph the suppressions hide. */
#ifndef HEAPLEDGER_LEAKS_SUPPRESSED_H
#define HEAPLEDGER_LEAKS_SUPPRESSED_H

#include "leaks/retention.h"
#include "leaks/suppressions.h"

/* The rule for each block, or NULL. As in LeakSanitizer, a rule hides a block that is not reachable
 * together with all that only such blocks hold. The array is a HUGE_ARRAY. */
Suppression **find_suppressed(const Retention *retention, Suppressions *suppressions);

#endif
