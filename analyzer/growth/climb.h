/* Whether a process's RSS climbs. It shows what no heap can: memory that is handed out inside a
 * mapping, or that comes from calls that are not recorded. */
#ifndef HEAPLEDGER_GROWTH_CLIMB_H
#define HEAPLEDGER_GROWTH_CLIMB_H

#include "index/index.h"

typedef enum {
  CLIMB_NONE,
  CLIMB_STEADY,    /* It passes the test for growth. */
  CLIMB_UNEVEN,    /* It is higher at the end than in the middle of the run. */
  CLIMB_UNWATCHED, /* It rose in a long stretch with no event, and so with no reading. */
} ClimbKind;

typedef struct {
  ClimbKind kind;
  const Process *process;
  uint64_t bytes;
  LedgerRow row; /* The one that rose most meanwhile, by estimate. */
} Climb;

/* Up to the point. A rise that is small beside the process is CLIMB_NONE. */
Climb climb_find(Analysis *analysis, const Process *process, Point until);

/* How far RSS is above its first reading at the point, whatever came between. */
uint64_t climb_total(Analysis *analysis, const Process *process, Point until);

/* "the RSS of app (pid 7) climbs by 80 MiB that no site explains, in ...". The caller frees it. */
char *climb_describe(const Climb *climb);
/* A sentence: how to find out what it is. */
const char *climb_remedy(const Climb *climb);

#endif
