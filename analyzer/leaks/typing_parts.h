/* What the steps of typing_new() share. */
#ifndef HEAPLEDGER_LEAKS_TYPING_PARTS_H
#define HEAPLEDGER_LEAKS_TYPING_PARTS_H

#include "common/os/compiler.h"
#include "leaks/node_queue.h"
#include "leaks/typing.h"

enum { CACHED_SLOTS = 1024 };

typedef struct {
  TypeSources from;
  Typing *typing;
  const PointerGraph *graph;
  bool has_typed_roots;
  /* Blocks are many, and lie far apart in memory. Few differ in what matters here. */
  uint16_t *model_of; /* By block: an index in `models`, or 0 if it has none. */
  const Block **models;
  struct {
    const Type *type;
    uint64_t offset;
    const Slot *slot;
  } slots[CACHED_SLOTS];
} Typer;

/* It, or another with its bin, size and flags. */
static inline const Block *typer_block(const Typer *typer, Node block) {
  uint16_t model = typer->model_of[block];
  return model ? typer->models[model] : block_index_at(typer->from.index, block);
}

static inline StackId typer_stack(const Typer *typer, Node block) {
  return state_bin(typer->from.state, typer_block(typer, block))->stack;
}

static inline void typer_expect(const Typer *typer, Node block) {
  Analysis *analysis = typer->from.state->analysis;
  types_expect(analysis->types, analysis->code, typer_stack(typer, block));
}

/* Of a block or a root. */
static inline Shape typer_shape(const Typer *typer, Node node) {
  Node blocks = typer->graph->block_count;
  return node < blocks ? *typing_shape(typer->typing, node)
                       : (Shape){typer->typing->root_types[node - blocks], .match = MATCH_WHOLE};
}

/* NULL if the shape does not reach so far. */
static inline const Slot *typer_slot(Typer *typer, const Shape *shape, uint64_t offset) {
  Type *type = shape->type;
  if (!type || offset == NO_OFFSET || offset < shape->lead) return NULL;
  offset -= shape->lead;
  if (shape->repeats) offset %= type->bytes;
  if (offset >= type->bytes + type->spare_bytes) return NULL;
  __auto_type cached = &typer->slots[(type->id * 31 + offset / sizeof(uint64_t)) % CACHED_SLOTS];
  if (cached->type != type || cached->offset != offset)
    *cached = (__typeof__(*cached)){type, offset, type_slot(type, offset)};
  return cached->slot;
}

#define FOR_EACH_FIELD(field, typer, node)                                                         \
  for (PlacedEdge field = fields_of((typer)->graph, (typer)->from.places, node);                   \
       field_next(&field);)

typedef enum { FOR_SHAPES, FOR_PATHS } Pass;

/* gcc drops the calls of a function that only prefetches, unless it is inlined first. */
ALWAYS_INLINE void typer_prefetch_target(const Typer *typer, Edge edge, Pass pass) {
  Node target = edge_target(edge);
  const uint16_t *classes = typer->from.classes->numbers;
  __builtin_prefetch(&typer->typing->shape_of[target]);
  if (pass == FOR_SHAPES) {
    __builtin_prefetch(&typer->model_of[target]);
    if (classes) __builtin_prefetch(&classes[target]);
  } else {
    __builtin_prefetch(&typer->typing->note_of[target]);
    __builtin_prefetch(&typer->from.entries[target]);
  }
}

/* For a block with many pointers, such as a table's buckets. */
ALWAYS_INLINE void typer_prefetch_fields(const Typer *typer, const PlacedEdge *field, Pass pass) {
  enum { AHEAD = 16 };
  if (field->end - field->next > AHEAD) typer_prefetch_target(typer, field->next[AHEAD], pass);
}

/* Fetches what the nodes that come next will need. They come in order of address, so their own
 * items are near, but their targets are anywhere. */
ALWAYS_INLINE void typer_prefetch(const Typer *typer, const Queue *queue, Pass pass) {
  enum { STEP = 6, MOST_TARGETS = 4 };
  const PointerGraph *graph = typer->graph;
  Node far = queue_peek(queue, 3 * STEP);
  if (far == NO_NODE) return;
  packed_array_prefetch(&graph->first_edge, far);
  __builtin_prefetch(&typer->typing->shape_of[far]);
  if (pass == FOR_PATHS) __builtin_prefetch(&typer->typing->note_of[far]);
  uint32_t first = packed_array_get(&graph->first_edge, queue_peek(queue, 2 * STEP));
  __builtin_prefetch((const Edge *)graph->edges.items + first);
  __builtin_prefetch((const EdgePlace *)typer->from.places->places.items + first);
  Node near = queue_peek(queue, STEP);
  const Edge *edge = edges_begin(graph, near);
  for (const Edge *end = MIN(edges_end(graph, near), edge + MOST_TARGETS); edge < end; edge++)
    typer_prefetch_target(typer, *edge, pass);
}

/* The steps, in order. The first takes the census, and returns Typing.wanted. */
uint8_t *find_wanted_nodes(const Typer *typer, TypeEffort effort);
void find_shapes(Typer *typer);
void find_field_paths(Typer *typer);
void find_cycles(Typer *typer);

#endif
