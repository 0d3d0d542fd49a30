#include "tables/callsites.h"

struct Callsites {
  const Stacks *stacks;
  CallTree *tree;    /* NULL until it is needed. */
  uint32_t limit;    /* Of ids. */
  Vector node_of_id; /* CallNodeId */
  Vector id_of_node; /* uint32_t */
};

Callsites *callsites_new(Analysis *analysis) {
  Callsites *callsites = g_new0(Callsites, 1);
  callsites->stacks = analysis->code->stacks;
  return callsites;
}

void callsites_free(Callsites *callsites) {
  g_clear_pointer(&callsites->tree, call_tree_free);
  vector_clear(&callsites->node_of_id);
  vector_clear(&callsites->id_of_node);
  g_free(callsites);
}

static uint32_t *id_of(Callsites *callsites, CallNodeId node) {
  return VECTOR_AT(&callsites->id_of_node, uint32_t, node);
}

static void give_next_id(Callsites *callsites, CallNodeId node) {
  *VECTOR_AT(&callsites->node_of_id, CallNodeId, callsites->limit) = node;
  *id_of(callsites, node) = callsites->limit++;
}

uint32_t callsites_limit(Callsites *callsites) {
  if (callsites->tree) return callsites->limit;
  CallTree *tree = callsites->tree = call_tree_new();
  for (StackId stack = NO_STACK; stack < stacks_count(callsites->stacks); stack++)
    call_tree_add_stack(tree, callsites->stacks, stack, TOP_DOWN, 0);
  call_tree_grow(tree, SIZE_MAX, 0);
  for (StackId stack = NO_STACK; stack < stacks_count(callsites->stacks); stack++)
    give_next_id(callsites, tree->ends[stack]);
  for (CallNodeId node = 1; node < tree->nodes->len; node++)
    if (!*id_of(callsites, node)) give_next_id(callsites, node);
  return callsites->limit;
}

CallNode callsites_node(Callsites *callsites, uint32_t id) {
  CallNode node =
      call_tree_node(callsites->tree, *VECTOR_AT(&callsites->node_of_id, CallNodeId, id));
  node.parent = *id_of(callsites, node.parent);
  return node;
}

size_t callsites_frames(Callsites *callsites, int64_t id, FrameId frames[static STACK_CAPACITY]) {
  if (id <= 0) return 0;
  if (id < stacks_count(callsites->stacks)) return stack_frames(callsites->stacks, id, frames);
  if (id >= callsites_limit(callsites)) return 0;
  size_t count = 0;
  for (CallNode node = {.parent = id}; node.parent; frames[count++] = node.frame)
    node = callsites_node(callsites, node.parent);
  return count;
}
