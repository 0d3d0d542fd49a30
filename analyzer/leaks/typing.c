#include "leaks/typing_parts.h"

#include "base/memory.h"

static Type *type_of_root(const Typer *typer, Node node) {
  const Root *root = &g_array_index(typer->from.roots, Root, node - typer->graph->block_count);
  uint64_t offset = 0;
  if (root->kind != ROOT_GLOBAL || !root->name || root->module->runtime ||
      !root_map_module(typer->from.root_map, root->address, &offset))
    return NULL;
  typer_expect(typer, edge_target(*edges_begin(typer->graph, node)));
  return types_of_variable(typer->from.state->analysis->types, root->module, offset);
}

void typer_prefetch(const Typer *typer, const Queue *queue, const uint32_t *by_target) {
  enum { STEP = 6, MOST_TARGETS = 4 };
  const PointerGraph *graph = typer->graph;
  Node far = queue_peek(queue, 4 * STEP);
  if (far == NO_NODE) return;
  packed_array_prefetch_group(&graph->first_edge, far);
  __builtin_prefetch(&typer->typing->shape_of[far]);
  __builtin_prefetch(&typer->typing->note_of[far]);
  packed_array_prefetch(&graph->first_edge, queue_peek(queue, 3 * STEP));
  PlacedEdge first = fields_of(graph, typer->from.places, queue_peek(queue, 2 * STEP));
  __builtin_prefetch(first.next);
  __builtin_prefetch(first.place);
  PlacedEdge near = fields_of(graph, typer->from.places, queue_peek(queue, STEP));
  for (const Edge *edge = near.next; edge < MIN(near.end, near.next + MOST_TARGETS); edge++) {
    __builtin_prefetch(&typer->typing->shape_of[edge_target(*edge)]);
    __builtin_prefetch(typer_block(typer, edge_target(*edge)));
    __builtin_prefetch(&by_target[edge_target(*edge)]);
  }
}

Typing *typing_new(const TypeSources *sources, TypeEffort effort) {
  MEMORY_IS_FOR("following the types of a scan");
  const PointerGraph *graph = sources->marking->graph;
  Typing *typing = g_new(Typing, 1);
  *typing = (Typing){.shape_of = HUGE_ARRAY(uint32_t, (size_t)graph->block_count + 1),
                     .note_of = HUGE_ARRAY(uint32_t, (size_t)graph->block_count + 1),
                     .shapes = g_array_set_size(g_array_new(false, true, sizeof(Shape)), 1),
                     .notes = g_ptr_array_new()};
  g_ptr_array_add(typing->notes, NULL);
  Type **root_types = typing->root_types = g_new0(Type *, sources->roots->len + 1);
  Typer typer = {*sources, typing, .graph = graph};
  typing->wanted = find_wanted_nodes(&typer, effort);
  for (guint i = 0; i < sources->roots->len; i++) {
    if (typing_wants(typing, graph->block_count + i))
      root_types[i] = type_of_root(&typer, graph->block_count + i);
    typer.has_typed_roots |= root_types[i] != NULL;
  }
  find_shapes(&typer);
  find_field_paths(&typer);
  find_cycles(&typer);
  return typing;
}

void typing_free(Typing *typing) {
  g_free(typing->root_types);
  huge_free(typing->wanted);
  huge_free(typing->shape_of);
  huge_free(typing->note_of);
  g_array_unref(typing->shapes);
  g_ptr_array_unref(typing->notes);
  g_free(typing);
}
