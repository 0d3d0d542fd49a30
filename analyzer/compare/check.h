/* Holds a recording to limits, for CI. */
#ifndef HEAPLEDGER_COMPARE_CHECK_H
#define HEAPLEDGER_COMPARE_CHECK_H

#include "base/each.h"
#include "compare/limit.h"
#include "view/view.h"

typedef struct {
  Analysis *analysis;
  GArray *limits; /* Limit */
  Amount suppressed;
} Check;

typedef struct {
  Analysis *baseline;              /* Or NULL, if no limit is relative. */
  const char *const *suppressions; /* Paths ended by NULL, or NULL. */
  size_t site_count;               /* To rank for each limit that is exceeded; 0 for all. */
} CheckOptions;

Check *check_new(Analysis *analysis);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

/* Copies `category`, which is NULL but for a budget. */
void check_add_limit(Check *check, LimitKind kind, Allowance allowance, const char *category);

/* Fails on a bad file of suppressions, or a category that does not exist. */
bool check_run(Check *check, const CheckOptions *options, GError **error);

static inline Limit *check_limit(const Check *check, guint index) {
  return &g_array_index(check->limits, Limit, index);
}

#define FOR_EACH_LIMIT(limit, check) FOR_EACH_IN(Limit, limit, (check)->limits)

static inline bool limit_exceeded(const Limit *limit) { return limit->actual > limit->allowed; }
static inline bool limit_holds(const Limit *limit) {
  return !limit_exceeded(limit) && !limit->doubt;
}

bool check_passed(const Check *check);

/* ---- Views (check_view.c, check_markdown.c) ------------------------------------------------- */

/* The option that sets it, such as "--max-peak". */
const char *limit_option(LimitKind kind);
/* "--max-peak +10%" or "--budget Cache=1.00 MiB". The caller frees it. */
char *limit_title(const Limit *limit);
/* Bytes or a count, as the limit has it. */
ShortText limit_format(const Limit *limit, uint64_t figure);
/* "Passed: every limit holds." */
ShortText check_headline(const Check *check);
/* The first program behind the limit that comes with the system, or NULL. */
const Process *limit_system_tool(const Limit *limit);

void check_print_text(const Check *check, View *view);
void check_print_json(const Check *check, View *view);
/* Names at most `most_culprits` commands for a limit, or all for 0. */
void check_print_markdown(const Check *check, View *view, size_t most_culprits);

#endif
