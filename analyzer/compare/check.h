/* Holds a recording to limits, for CI. */
#ifndef HEAPLEDGER_COMPARE_CHECK_H
#define HEAPLEDGER_COMPARE_CHECK_H

#include "view/view.h"

typedef enum {
  LIMIT_LOST,        /* Lost and indirect bytes, over all processes. */
  LIMIT_PEAK,        /* Live bytes, in any one process. */
  LIMIT_ALLOCATIONS, /* Over all processes. */
  LIMIT_BUDGET,      /* Live bytes of a category and all below it, in any one process. */
} LimitKind;

typedef struct {
  LimitKind kind;
  uint64_t allowed;
  char *category; /* Of a budget. */

  uint64_t actual;
  const Process *process; /* That had the peak, or NULL. */
  Point point;            /* Of that peak. */
  char *doubt;            /* Why `actual` may be too low, as a clause; or NULL. */
  SiteList sites;         /* Behind `actual`, if that is too high. */
} Limit;

typedef struct {
  Analysis *analysis;
  GArray *limits; /* Limit */
  Amount suppressed;
} Check;

Check *check_new(Analysis *analysis);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

/* Copies `category`, which is NULL but for a budget. */
void check_add_limit(Check *check, LimitKind kind, uint64_t allowed, const char *category);

/* Measures, and ranks `site_count` sites (all for 0) for each limit that is exceeded. Fails on a
 * bad file of `suppressions` (paths ended by NULL, or NULL), or a category that does not exist. */
bool check_run(Check *check, const char *const *suppressions, size_t site_count, GError **error);

static inline Limit *check_limit(const Check *check, guint index) {
  return &g_array_index(check->limits, Limit, index);
}

static inline bool limit_exceeded(const Limit *limit) { return limit->actual > limit->allowed; }
static inline bool limit_holds(const Limit *limit) {
  return !limit_exceeded(limit) && !limit->doubt;
}

bool check_passed(const Check *check);

/* The option that sets it, such as "--max-peak". */
const char *limit_option(LimitKind kind);

void check_print_text(const Check *check, View *view);
void check_print_json(const Check *check, View *view);

#endif
