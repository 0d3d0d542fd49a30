/* Everything odd that a replay meets is counted, for each process. */
#ifndef HEAPLEDGER_ANALYSIS_STATS_H
#define HEAPLEDGER_ANALYSIS_STATS_H

typedef enum {
  STAT_UNMATCHED_FREES,
  STAT_OVERLAPS,
  STAT_INHERITED_FREES,
  STAT_UNRECORDED_FREES,
  STAT_BYPASSED_FREES,
  STAT_UNKNOWN_UNMAPS,
  STAT_POOL_UNMATCHED_FREES,
  STAT_POOL_OVERLAPS,
  STAT_UNKNOWN_HEAPS,
  STAT_UNKNOWN_BACKING,
  STAT_UNKNOWN_CATEGORIES,
  STAT_UNBALANCED_POPS,
  STAT_NESTED_TOO_DEEPLY,
  STAT_BAD_ARGUMENTS,
  STAT_UNKNOWN_RECORDS,
  STAT_UNREAD_SCANS,
  STAT_COUNT,
} Stat;

typedef struct {
  const char *name;     /* "unmatched_frees" */
  const char *severity; /* Perfetto's: "info", "data_loss" or "error". */
  const char *description;
} StatInfo;

const StatInfo *stat_info(Stat stat);

#endif
