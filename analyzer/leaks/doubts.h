/* Decides which blocks a scan cannot call lost, because of what it did not see. */
#ifndef HEAPLEDGER_LEAKS_DOUBTS_H
#define HEAPLEDGER_LEAKS_DOUBTS_H

#include "leaks/linking.h"
#include "leaks/marking.h"

/* Why the recording may lack live blocks, whose pointers then go unseen; or NULL. */
const char *why_blocks_are_missing(const ProcessState *state);

/* Why a thread's registers were not seen, as a clause. */
const char *why_not_stopped(Hindrance hindrance);

/* Why dead frames or freed blocks may pass for roots, as a clause; or NULL. If there is a reason,
 * cast_doubts() needs the linking's `maybe_held`. */
const char *why_glibc_is_unknown(const ProcessState *state, const ScanLayout *layout);

/* Whether cast_doubts() needs the linking's `traced`. */
bool doubts_need_traces(const ScanLayout *layout);

/* Marks the doubtful blocks MARK_UNSEEN, after the roots have been followed. Returns the reason, as
 * a clause, or NULL if there is none. */
const char *cast_doubts(const Linking *linking, Marking *marking);

#endif
