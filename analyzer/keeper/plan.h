/* Chooses what to fold: all that is older than some moment, and just enough of it. */
#ifndef HEAPLEDGER_KEEPER_PLAN_H
#define HEAPLEDGER_KEEPER_PLAN_H

#include "index/fold.h"

/* Targets by Upid that free about so many bytes of the disk, or NULL if nothing can be folded. The
 * caller frees them. `is_live` says that processes may still be recorded there. */
FoldTarget *plan_fold(const Analysis *analysis, uint64_t bytes, bool is_live);

#endif
