/* The page in which the processes of a recording and its keeper agree on its size. No state. */
#ifndef HEAPLEDGER_FILE_QUOTA_H
#define HEAPLEDGER_FILE_QUOTA_H

#include "common/format/container.h"

#include <stdbool.h>

#define KEEP_ALL UINT64_MAX

/* Maps the directory's, or returns NULL. `flags` is O_CREAT or 0. */
DiskQuota *quota_map(int directory, int flags);

/* Sets the limits, unless an earlier process of this recording has the same. `keep` is the user's,
 * or 0. */
void quota_begin(DiskQuota *quota, int directory, int pid, uint64_t keep);

/* From now on the recording may outgrow `keep` up to its share of the disk, so that a keeper that
 * falls behind or is killed loses nothing. */
void quota_admit_keeper(DiskQuota *quota);

/* A share of what is free there now, or KEEP_ALL if that is not known. */
uint64_t quota_share_of_disk(int directory);

static inline uint64_t quota_used(const DiskQuota *quota) {
  int64_t used = (int64_t)quota->written + quota->correction;
  return used > 0 ? (uint64_t)used : 0;
}

#endif
