#include "leaks/marking.h"

#include "base/vector.h"

#include <string.h>

enum { LOOKAHEAD = 8 };

typedef struct {
  Mark from, to; /* It turns the one into the other. */
  bool follows_weak;
} Flood;

/* Spreads breadth first from the `length` nodes of the queue. Returns the queue's new length. */
static size_t spread(Marking *marking, size_t length, Flood flood) {
  const PointerGraph *graph = marking->graph;
  for (size_t next = 0; next < length; next++) {
    Node node = marking->queue[next];
    if (next + 2 * LOOKAHEAD < length) {
      __builtin_prefetch(&graph->first_edge[marking->queue[next + 2 * LOOKAHEAD]]);
      __builtin_prefetch(edges_begin(graph, marking->queue[next + LOOKAHEAD]));
    }
    for (const Edge *edge = edges_begin(graph, node); edge < edges_end(graph, node); edge++) {
      Node target = edge_target(*edge);
      if (marking->marks[target] != flood.from) continue;
      if (edge_is_weak(*edge) && !flood.follows_weak) continue;
      marking->marks[target] = (uint8_t)flood.to;
      marking->holders[target] = node;
      marking->queue[length++] = target;
    }
  }
  return length;
}

static void start_at(Marking *marking, size_t place, Node node, Mark mark) {
  marking->marks[node] = (uint8_t)mark;
  marking->holders[node] = NO_NODE;
  marking->queue[place] = node;
}

Marking marking_from_roots(const PointerGraph *graph) {
  size_t nodes = (size_t)graph->node_count + 1;
  Marking marking = {graph, HUGE_ARRAY(uint8_t, nodes), HUGE_ARRAY(Node, nodes),
                     HUGE_ARRAY(Node, nodes)};
  memset(marking.marks, MARK_NONE, nodes);
  size_t length = 0;
  for (Node root = graph->block_count; root < graph->node_count; root++)
    start_at(&marking, length++, root, MARK_REACHABLE);
  length = spread(&marking, length, (Flood){MARK_NONE, MARK_REACHABLE, false});
  spread(&marking, length, (Flood){MARK_NONE, MARK_INTERIOR, true});
  return marking;
}

void marking_doubt(Marking *marking, Node block) {
  if (marking->marks[block] != MARK_NONE) return;
  start_at(marking, 0, block, MARK_UNSEEN);
  spread(marking, 1, (Flood){MARK_NONE, MARK_UNSEEN, true});
}

void marking_set_aside(Marking *marking, Node block) { start_at(marking, 0, block, MARK_LOST); }

/* Every block becomes MARK_LOST for now. A flood's start is a head unless a later flood reaches it,
 * so taken backwards, the starts that are still unclaimed are exactly the heads. */
void marking_lose(Marking *marking, const Node *blocks, size_t count) {
  g_autofree Node *starts = HUGE_ARRAY(Node, count + 1);
  size_t start_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (marking->marks[blocks[i]] != MARK_NONE) continue;
    start_at(marking, 0, starts[start_count++] = blocks[i], MARK_LOST);
    spread(marking, 1, (Flood){MARK_NONE, MARK_LOST, true});
  }
  while (start_count--) {
    Node head = starts[start_count];
    if (marking->marks[head] != MARK_LOST) continue;
    start_at(marking, 0, head, MARK_INDIRECT);
    spread(marking, 1, (Flood){MARK_LOST, MARK_INDIRECT, true});
    marking->marks[head] = MARK_LOST;
  }
}

Node *marking_origins(const Marking *marking, uint32_t *distances) {
  Node count = marking->graph->node_count;
  const Node *holders = marking->holders;
  if (distances) memset(distances, 0, count * sizeof *distances);
  Node *origins = HUGE_ARRAY(Node, (size_t)count + 1);
  for (Node node = 0; node < count; node++)
    origins[node] = holders[node] == NO_NODE ? node : NO_NODE;
  for (Node node = 0; node < count; node++) {
    Node known = node;
    uint32_t steps = 0;
    for (; origins[known] == NO_NODE; steps++) known = holders[known];
    for (Node on_path = node; on_path != known; on_path = holders[on_path]) {
      origins[on_path] = origins[known];
      if (distances) distances[on_path] = distances[known] + steps--;
    }
  }
  return origins;
}

void marking_clear(Marking *marking) {
  g_free(marking->marks);
  g_free(marking->holders);
  g_free(marking->queue);
  *marking = (Marking){0};
}
