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
  Node *queue;
} Marking;

/* Marks all that the roots lead to. */
Marking marking_from_roots(const PointerGraph *graph);

/* Marks `block`, and all that it leads to, MARK_UNSEEN. */
void marking_doubt(Marking *marking, Node block);

/* Marks `block` lost, but keeps it from becoming the head of any other. */
void marking_set_aside(Marking *marking, Node block);

/* Marks `blocks`, which are all that have no mark yet, lost or indirect. Of a cycle, the first in
 * the list becomes the head. */
void marking_lose(Marking *marking, const Node *blocks, size_t count);

/* The root or the head that each node's path starts at. Free it with g_free. Unless it is NULL,
 * `distances` gets the length of each path. */
Node *marking_origins(const Marking *marking, uint32_t *distances);

void marking_clear(Marking *marking);

#endif
