#include "leaks/typing_parts.h"

#include "base/hash.h"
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

static bool is_model_of(const Block *model, const Block *block) {
  return model && model->bin == block->bin && model->size == block->size &&
         model->flags == block->flags;
}

static void find_models(Typer *typer) {
  enum { RECENT = 4096 };
  uint16_t recent[RECENT] = {0}, count = 0;
  for (Node node = 0; node < typer->graph->block_count; node++) {
    const Block *block = block_index_at(typer->from.index, node);
    uint16_t *model = &recent[(hash_step(block->size, (uint64_t)block->bin << 32) >> 32) % RECENT];
    if (!is_model_of(typer->models[*model], block)) {
      if (count == UINT16_MAX) continue;
      typer->models[ *model = ++count] = block;
    }
    typer->model_of[node] = *model;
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
  AUTO_HUGE uint16_t *model_of = HUGE_ARRAY(uint16_t, (size_t)graph->block_count + 1);
  g_autofree const Block **models =
      g_new0(const Block *, (size_t)MIN(graph->block_count, UINT16_MAX) + 1);
  Typer typer = {*sources, typing, graph, .model_of = model_of, .models = models};
  find_models(&typer);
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
