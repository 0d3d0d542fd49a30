/* What was allocated up to a moment, by process, stack, category and, if wanted, thread. */
#ifndef HEAPLEDGER_INDEX_PROFILE_H
#define HEAPLEDGER_INDEX_PROFILE_H

#include "index/site_tally.h"

typedef struct {
  Upid upid;
  StackId stack;
  Utid thread; /* 0 unless the profile is by thread. */
  CategoryId category;
} ProfileKey;

typedef struct {
  ProfileKey key;
  SiteTotals totals; /* As if the process had ended at the moment. */
} ProfileRow;

typedef enum { PROFILE_BY_PROCESS, PROFILE_BY_THREAD } ProfileDetail;

/* Replays the recording. Returns the rows (ProfileRow *) of the processes that reach `at`, or NULL
 * if none does. The caller frees the array, which owns them. */
GPtrArray *profile_at(Analysis *analysis, Moment at, ProfileDetail detail, GError **error);

#endif
