/* What the steps of typing_new() share. */
#ifndef HEAPLEDGER_LEAKS_TYPING_PARTS_H
#define HEAPLEDGER_LEAKS_TYPING_PARTS_H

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

static inline void typer_prefetch_target(const Typer *typer, Edge edge, const uint32_t *by_target) {
  __builtin_prefetch(&typer->typing->shape_of[edge_target(edge)]);
  __builtin_prefetch(&typer->model_of[edge_target(edge)]);
  __builtin_prefetch(&by_target[edge_target(edge)]);
}

/* For a block with many pointers, such as a table's buckets. */
static inline void typer_prefetch_fields(const Typer *typer, const PlacedEdge *field,
                                         const uint32_t *by_target) {
  enum { AHEAD = 16 };
  if (field->end - field->next > AHEAD) typer_prefetch_target(typer, field->next[AHEAD], by_target);
}

/* Fetches what the nodes that come next will need, and their targets' items of `by_target`. */
void typer_prefetch(const Typer *typer, const Queue *queue, const uint32_t *by_target);

/* The steps, in order. The first returns Typing.wanted. */
uint8_t *find_wanted_nodes(const Typer *typer, TypeEffort effort);
void find_shapes(Typer *typer);
void find_field_paths(Typer *typer);
void find_cycles(Typer *typer);

#endif
