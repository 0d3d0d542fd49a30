/* Processes that were handed a `user.UID` cannot reach the recording's quota, and have one of their
 * own in there. The keeper makes those count as the one. They are another user's files, which could
 * be cut short, so it never maps them. It works in the current directory. */
#ifndef HEAPLEDGER_KEEPER_BRANCHES_H
#define HEAPLEDGER_KEEPER_BRANCHES_H

#include "common/format/container.h"

#include <glib.h>

/* All zeros at first. */
typedef struct {
  GHashTable *by_path; /* What each had written at the last look. */
  int64_t search_due;
} Branches;

/* Adds what they have written to `quota`, and gives them its limit, its use and its turn. */
void branches_reconcile(Branches *branches, DiskQuota *quota);
void branches_clear(Branches *branches);

#endif
