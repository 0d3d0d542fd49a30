/* The nodes that wait in a breadth-first search. Those of one depth come out in order of address,
 * since in any other order each costs several misses of the cache. */
#ifndef HEAPLEDGER_LEAKS_NODE_QUEUE_H
#define HEAPLEDGER_LEAKS_NODE_QUEUE_H

#include "leaks/pointer_graph.h"

/* Start with zeros. */
typedef struct {
  Vector present, later; /* Node */
  size_t next, present_count, later_count;
} Queue;

static inline void queue_push(Queue *queue, Node node) {
  *VECTOR_AT(&queue->later, Node, queue->later_count++) = node;
}

/* Private. */
void queue_deepen(Queue *queue);

static inline bool queue_pop(Queue *queue, Node *node) {
  if (queue->next == queue->present_count) {
    if (!queue->later_count) return false;
    queue_deepen(queue);
  }
  *node = ((const Node *)queue->present.items)[queue->next++];
  return true;
}

/* The one that comes out after so many others, or NO_NODE. */
static inline Node queue_peek(const Queue *queue, size_t ahead) {
  size_t place = queue->next + ahead;
  return place < queue->present_count ? ((const Node *)queue->present.items)[place] : NO_NODE;
}

void queue_clear(Queue *queue);

#endif
