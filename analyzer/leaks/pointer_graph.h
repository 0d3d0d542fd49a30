/* Blocks and roots as nodes, and pointers as edges, in two flat arrays. */
#ifndef HEAPLEDGER_LEAKS_POINTER_GRAPH_H
#define HEAPLEDGER_LEAKS_POINTER_GRAPH_H

#include "base/packed_array.h"

typedef uint32_t Node;
#define NO_NODE UINT32_MAX
enum { MAX_NODES = INT32_MAX };

/* Its target, and whether it is weak: the pointer is not to the block's start, or lies past the
 * requested size of its own block. */
typedef uint32_t Edge;

static inline Edge edge_to(Node target, bool weak) { return target << 1 | weak; }
static inline Node edge_target(Edge edge) { return edge >> 1; }
static inline bool edge_is_weak(Edge edge) { return edge & 1; }

/* The blocks come first, in order of address, then the roots. No edge leads to a root. */
typedef struct {
  Node block_count, node_count;
  PackedArray first_edge; /* Those of node N end where those of node N + 1 start. */
  Vector edges;           /* Edge. There is room for one more. */
} PointerGraph;

static inline const Edge *edges_begin(const PointerGraph *graph, Node node) {
  return (const Edge *)graph->edges.items + packed_array_get(&graph->first_edge, node);
}

static inline const Edge *edges_end(const PointerGraph *graph, Node node) {
  return edges_begin(graph, node + 1);
}

#define FOR_EACH_EDGE(edge, graph, node)                                                           \
  for (const Edge *edge = edges_begin(graph, node), *edge##_end = edges_end(graph, node);          \
       edge < edge##_end; edge++)

static inline void pointer_graph_clear(PointerGraph *graph) {
  packed_array_clear(&graph->first_edge);
  vector_clear(&graph->edges);
}

#endif
