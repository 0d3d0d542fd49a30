/* Where in its block or variable each pointer of a graph lies, and where in its target it points.
 * Only types need that. */
#ifndef HEAPLEDGER_LEAKS_EDGE_PLACES_H
#define HEAPLEDGER_LEAKS_EDGE_PLACES_H

#include "leaks/pointer_graph.h"

enum { GAP_BITS = 20, FAR_GAP = (1 << GAP_BITS) - 1, FAR_TARGET = (1 << (32 - GAP_BITS)) - 1 };

/* In words. Each field's largest value stands for any more, or for an unaligned place. */
typedef struct {
  uint32_t gap : GAP_BITS; /* From the node's edge before, or from its start. */
  uint32_t target : 32 - GAP_BITS;
} EdgePlace;

/* A block's pointer to its own start, which is no edge. */
typedef struct {
  Node block;
  uint32_t offset;
} Loop;

typedef struct {
  Vector places; /* EdgePlace, like the graph's edges. */
  Vector loops;  /* Loop, by block. */
  size_t loop_count;
} EdgePlaces;

static inline EdgePlace edge_place(uint64_t gap, uint64_t target) {
  enum { WORD = sizeof(uint64_t) };
  return (EdgePlace){gap % WORD ? FAR_GAP : MIN(gap / WORD, FAR_GAP),
                     target % WORD ? FAR_TARGET : MIN(target / WORD, FAR_TARGET)};
}

#define NO_OFFSET UINT64_MAX

typedef struct {
  Node target;
  bool weak;
  uint64_t offset, target_offset; /* Or NO_OFFSET. */

  /* Private. */
  const Edge *next, *end;
  const EdgePlace *place;
} PlacedEdge;

static inline PlacedEdge fields_of(const PointerGraph *graph, const EdgePlaces *places, Node node) {
  const Edge *first = edges_begin(graph, node);
  return (PlacedEdge){.next = first,
                      .end = edges_end(graph, node),
                      .place = (const EdgePlace *)places->places.items +
                               (first - (const Edge *)graph->edges.items)};
}

static inline bool field_next(PlacedEdge *field) {
  if (field->next == field->end) return false;
  EdgePlace place = *field->place++;
  field->target = edge_target(*field->next);
  field->weak = edge_is_weak(*field->next++);
  field->offset = place.gap == FAR_GAP || field->offset == NO_OFFSET
                      ? NO_OFFSET
                      : field->offset + place.gap * sizeof(uint64_t);
  field->target_offset = place.target == FAR_TARGET ? NO_OFFSET : place.target * sizeof(uint64_t);
  return true;
}

static inline void edge_places_clear(EdgePlaces *places) {
  vector_clear(&places->places);
  vector_clear(&places->loops);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EdgePlaces, edge_places_clear)

#endif
