/* One limit of a check: what is allowed, and what was found. */
#ifndef HEAPLEDGER_COMPARE_LIMIT_H
#define HEAPLEDGER_COMPARE_LIMIT_H

#include "analysis/sites.h"

typedef enum {
  LIMIT_LOST,        /* Lost and indirect bytes, over all processes. */
  LIMIT_NEW_LEAKS,   /* Those of them at sites that lost none in the baseline. */
  LIMIT_PEAK,        /* Live bytes, in any one process. */
  LIMIT_ALLOCATIONS, /* Over all processes. */
  LIMIT_BUDGET,      /* Live bytes of a category and all below it, in any one process. */
} LimitKind;

typedef struct {
  uint64_t amount;
  bool is_relative; /* It is on top of the baseline's figure, */
  double percent;   /* and so is this part of that. */
} Allowance;

/* A process, and how much of a limit's figure is its own. */
typedef struct {
  const Process *process;
  uint64_t weight;
} Culprit;

typedef struct {
  LimitKind kind;
  Allowance allowance;
  char *category; /* Of a budget. */

  uint64_t baseline;    /* Its figure, if the limit is relative. */
  char *baseline_doubt; /* Why that may be too low, as a clause; or NULL. */
  uint64_t allowed, actual;
  const Process *process; /* That had the peak, or NULL. */
  Point point;            /* Of that peak. */
  char *doubt;            /* Why `actual` may be too low, as a clause; or NULL. */

  /* If `actual` is too high. Under a relative limit, weights are the rise since the baseline. */
  SiteList sites;
  GArray *culprits; /* Culprit, heaviest first. */
} Limit;

static inline bool limit_is_on_leaks(const Limit *limit) {
  return limit->kind == LIMIT_LOST || limit->kind == LIMIT_NEW_LEAKS;
}

#endif
