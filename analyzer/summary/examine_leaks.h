/* The whole evidence on leaks, which takes both the scans and the growth of what they cannot judge.
 */
#ifndef HEAPLEDGER_SUMMARY_EXAMINE_LEAKS_H
#define HEAPLEDGER_SUMMARY_EXAMINE_LEAKS_H

#include "growth/growth.h"
#include "leaks/leaks.h"

/* As leaks_find(), for whoever shows a status. */
Leaks *examine_leaks(Analysis *analysis, const LeakOptions *options, GError **error);

/* The second half of that, for whoever has the growth up to the end anyway. */
void examine_leaks_with(Leaks *leaks, const Growth *growth);

#endif
