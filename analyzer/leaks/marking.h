/* Gives the blocks of a pointer graph their verdicts. Each step takes linear time and no recursion,
 * and settles only blocks that no earlier step has. */
#ifndef HEAPLEDGER_LEAKS_MARKING_H
#define HEAPLEDGER_LEAKS_MARKING_H

#include "leaks/pointer_graph.h"

#include <stddef.h>

/* From the safest to the worst. */
typedef enum {
  MARK_REACHABLE, /* A chain of strong edges leads from a root. Roots have this mark too. */
  MARK_INTERIOR,  /* Every chain from a root has a weak edge. */
  MARK_UNSEEN,    /* No chain was found, but one may start at a root that the scan could not see. */
  MARK_INDIRECT,  /* Only lost blocks lead to it. */
  MARK_LOST,      /* Nothing leads to it, or it stands for a cycle that nothing leads to. */
  MARK_NONE,
} Mark;

typedef struct {
  const PointerGraph *graph;
  uint8_t *marks; /* A Mark for each node. */
  /* The node before it on a shortest path from a root or from its head. NO_NODE where one starts.
   */
  Node *holders;

  /* Private. Where it skips paths, `holders` is too. A node's holder then lies as far back as the
   * first block of its path, and is only there if it got no number. */
  uint16_t *holder_numbers; /* By node, or NULL if paths are kept. 0 where one starts. */
  Node *numbered_holders;
  uint16_t last_number;
  Node *queue; /* Only the nodes that wait take memory. */
} Marking;

/* A pointer holds its target alive only if that is no safer than its own block. All that are lost
 * are alike in this. */
static inline Mark marking_safety(const Marking *marking, Node node) {
  return MIN(marking->marks[node], MARK_INDIRECT);
}

/* Marks all that the roots lead to. Unless it is NULL, `ranks` has one for each root: a block's
 * path then starts at a root of the lowest rank that leads to it. No mark depends on them.
 * Skipping paths saves memory, and leaves marking_start(). */
Marking marking_from_roots(const PointerGraph *graph, const uint8_t *ranks, bool skips_paths);

/* Marks `block`, and all that it leads to, MARK_UNSEEN. */
void marking_doubt(Marking *marking, Node block);

/* Marks `block` lost, but keeps it from becoming the head of any other. */
void marking_set_aside(Marking *marking, Node block);

/* When a block was allocated. No two are the same. */
typedef uint64_t (*BirthOf)(const void *self, Node block);

/* The last step: marks all that have no mark yet lost or indirect. Of a cycle, the oldest becomes
 * the head. What several heads lead to goes to the youngest. */
void marking_lose(Marking *marking, BirthOf birth_of, const void *self);

/* The root or the head that each node's path starts at, as a HUGE_ARRAY. `distances` gets the
 * length of each path. */
Node *marking_origins(const Marking *marking, uint32_t *distances);

typedef struct {
  Node origin; /* A root or a head. */
  Node entry;  /* The block after it, or the head itself. */
} PathStart;

/* One more than the first block of each block's path, as a HUGE_ARRAY. */
Node *marking_entries(const Marking *marking);

/* Turns one that has kept its paths into one that skips them, given those entries. */
void marking_skip_paths(Marking *marking, const Node *entries);

/* The start of one block's path, where the marking skips paths. */
PathStart marking_start(const Marking *marking, Node block);

void marking_clear(Marking *marking);

#endif
