/* Visits the blocks whose lifetimes match a rule. */
#ifndef HEAPLEDGER_TOP_LIFETIME_QUERY_H
#define HEAPLEDGER_TOP_LIFETIME_QUERY_H

#include "index/seek.h"
#include "top/lifetime.h"

typedef struct {
  const LifetimeRule *rule; /* NULL matches every block. */
  Moment markers[LIFETIME_MAX_MARKERS];
} LifetimeQuery;

typedef struct {
  void *self;
  /* Without it, a block that outlives the last marker may be given as never freed. */
  bool needs_releases;
  /* `release` is NULL for a block that is never freed. `sign` is as lifetime_match() gives it.
   * A remainder is as old as its mapping, and a split ends only the bytes that it does not keep. */
  void (*block)(void *self, const ProcessState *state, const Block *block, const Release *release,
                int sign);
  void (*end)(void *self, const Process *process); /* After its blocks. May be NULL. */
} LifetimeVisitor;

/* One scale for events and for the positions between them. Neither is ever 0. */
static inline uint64_t lifetime_event(uint64_t event) { return 2 * event; }
static inline uint64_t lifetime_marker(uint64_t position) { return 2 * position + 1; }

/* As index_locate(), but a time before or after the process's life is its start or its end. */
bool lifetime_locate(Analysis *analysis, const Process *process, const Moment *moment,
                     Point *point);

/* A marker lies between two events, so no block is on one. A process that lacks
 * a mark or a snapshot has no matching block. Fails
 * if no process reaches a marker, or if they are out of order in all that do. */
bool lifetime_visit(Analysis *analysis, const LifetimeQuery *query, const LifetimeVisitor *visitor,
                    GError **error);

#endif
