/* The retention graph of one scan: which roots and blocks point at which blocks, and each block's
 * verdict. For dominators and retained sizes, pass its `marking` to leaks/dominators.h. */
#ifndef HEAPLEDGER_LEAKS_RETENTION_H
#define HEAPLEDGER_LEAKS_RETENTION_H

#include "analysis/moment.h"
#include "leaks/typing.h"
#include "replay/state.h"

/* From the worst. */
typedef enum {
  VERDICT_LOST,
  VERDICT_INDIRECT,
  VERDICT_POSSIBLE,
  VERDICT_UNCHECKED,
  VERDICT_REACHABLE,
  VERDICT_COUNT,
} Verdict;

const char *verdict_name(Verdict verdict);

/* It may be used for as long as its state. */
typedef struct {
  const ProcessState *state;
  PointerGraph graph;
  BlockIndex *index;   /* Of the whole malloc heap, whatever the filter: see retention_block(). */
  GArray *roots;       /* Root: see retention_root(). */
  GHashTable *offsets; /* Private. */
  Marking marking;     /* Its `holders` give a path from a root, or from a head. */
  Typing *typing;      /* NULL unless types were asked for. */
  const char *doubt;   /* Why some blocks are MARK_UNSEEN, as a clause, or NULL. */
  bool blind; /* Live blocks may be missing, so those that are not reached are unchecked. */
} Retention;

typedef struct {
  bool name_globals; /* As for root_map_new(). */
  bool skips_paths;  /* As for marking_from_roots(). */
  TypeEffort types;
} RetentionOptions;

/* NULL, with a warning, if the scan is not whole. */
Retention *retention_new(const ProcessState *state, const Scan *scan, RetentionOptions options);
void retention_free(Retention *retention);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retention, retention_free)

static inline const Block *retention_block(const Retention *retention, Node node) {
  return block_index_at(retention->index, node);
}

/* NULL if the node is a block. */
static inline const Root *retention_root(const Retention *retention, Node node) {
  Node blocks = retention->graph.block_count;
  return node < blocks ? NULL : &g_array_index(retention->roots, Root, node - blocks);
}

/* Whether it is a variable whose pointers are told apart. */
bool retention_has_offsets(const Retention *retention, Node origin);

/* The root at which a block's path starts, with its offset and its path. */
Root retention_holder(const Retention *retention, PathStart start, Node block);

/* The name of a block's type, or NULL. */
static inline const char *retention_type(const Retention *retention, Node block) {
  return retention->typing ? typing_shape(retention->typing, block)->name : NULL;
}

/* Whether the node is a block that reports list: it passes the filter, and is not inherited. */
static inline bool retention_selects(const Retention *retention, Node node) {
  return node < retention->graph.block_count &&
         state_selects(retention->state, retention_block(retention, node)) &&
         !live_is_inherited(retention->state->live, retention_block(retention, node));
}

static inline Verdict retention_verdict(const Retention *retention, Node node) {
  switch (retention->marking.marks[node]) {
  case MARK_REACHABLE: return VERDICT_REACHABLE;
  case MARK_INDIRECT: return VERDICT_INDIRECT;
  case MARK_LOST: return VERDICT_LOST;
  case MARK_UNSEEN: return retention->blind ? VERDICT_UNCHECKED : VERDICT_POSSIBLE;
  default: return VERDICT_POSSIBLE;
  }
}

/* Whether a report about the moment `at` uses this scan. With no moment, that is the exit scan or,
 * for a process that did not get to exit, its last snapshot. */
bool scan_is_wanted(const Process *process, const Scan *scan, const Moment *at);

/* Steps `scan`, which starts as zeros, to the next that is wanted and can be used. Sets its point.
 */
bool next_wanted_scan(const Analysis *analysis, const Process *process, const Moment *at,
                      Scan *scan, Point *point);

/* Sets the error for a report that has found none, and returns false. */
bool fail_for_want_of_scan(const Moment *at, GError **error);

#endif
