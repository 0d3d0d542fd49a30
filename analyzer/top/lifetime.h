/* The lifetime queries of Unreal's Memory Insights, over up to four moments A to D. */
#ifndef HEAPLEDGER_TOP_LIFETIME_H
#define HEAPLEDGER_TOP_LIFETIME_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LIFETIME_MAX_MARKERS = 4 };
#define NEVER_FREED UINT64_MAX

typedef struct {
  const char
      *short_name;     /* The order of events, such as "AaBf": a is the allocation, f the free. */
  const char *name;    /* "growth" */
  const char *meaning; /* "allocated between A and B, and still live at B" */
  unsigned markers;    /* How many it needs. */
} LifetimeRule;

/* All of them. The last has no name. */
const LifetimeRule *lifetime_rules(void);

/* By either name. NULL, with an error that lists them, if there is none. */
const LifetimeRule *lifetime_rule_find(const char *name, GError **error);

/* 1 if the block matches, -1 if it matches and counts as a decline, else 0. The three arguments are
 * on one scale, times for example, and every comparison is inclusive. */
int lifetime_match(const LifetimeRule *rule, uint64_t allocated, uint64_t freed,
                   const uint64_t *markers);

/* Whether a block can match that is freed before the first marker, or allocated after the last. */
bool lifetime_looks_before_markers(const LifetimeRule *rule);
bool lifetime_looks_after_markers(const LifetimeRule *rule);

#endif
