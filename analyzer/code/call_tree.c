#include "code/call_tree.h"

#include "base/hash.h"
#include "base/vector.h"

enum { FIRST_SLOTS = 256 };

struct CallTree {
  const Stacks *stacks;
  Vector nodes, node_of_stack;
  uint32_t limit;
  Vector slots; /* CallNodeId, by a hash of the parent and the frame. */
  size_t slot_mask;
  /* The stack added last, outermost first. The next one mostly starts the same way. */
  CallNodeId last_path[STACK_CAPACITY];
};

CallTree *call_tree_new(const Stacks *stacks) {
  CallTree *tree = g_new(CallTree, 1);
  *tree = (CallTree){.stacks = stacks, .limit = 1, .slot_mask = FIRST_SLOTS - 1};
  vector_reserve(&tree->nodes, tree->limit, sizeof(CallNode));
  vector_reserve(&tree->slots, FIRST_SLOTS, sizeof(CallNodeId));
  return tree;
}

void call_tree_free(CallTree *tree) {
  vector_clear(&tree->nodes);
  vector_clear(&tree->node_of_stack);
  vector_clear(&tree->slots);
  g_free(tree);
}

uint32_t call_tree_limit(const CallTree *tree) { return tree->limit; }

CallNode call_tree_node(const CallTree *tree, CallNodeId id) {
  return ((const CallNode *)tree->nodes.items)[id];
}

static bool is_node(const CallTree *tree, CallNodeId id, CallNode wanted) {
  CallNode node = call_tree_node(tree, id);
  return node.parent == wanted.parent && node.frame == wanted.frame;
}

static CallNodeId *find_slot(const CallTree *tree, CallNode wanted) {
  CallNodeId *slots = tree->slots.items;
  size_t i = (hash_step(wanted.parent, (uint64_t)wanted.frame << 32) >> 24) & tree->slot_mask;
  while (slots[i] && !is_node(tree, slots[i], wanted)) i = (i + 1) & tree->slot_mask;
  return &slots[i];
}

static void grow_slots(CallTree *tree) {
  tree->slot_mask = 4 * (tree->slot_mask + 1) - 1;
  vector_clear(&tree->slots);
  vector_reserve(&tree->slots, tree->slot_mask + 1, sizeof(CallNodeId));
  for (CallNodeId id = 1; id < tree->limit; id++) *find_slot(tree, call_tree_node(tree, id)) = id;
}

static CallNodeId intern(CallTree *tree, CallNode wanted) {
  CallNodeId *last = &tree->last_path[wanted.depth];
  if (*last && is_node(tree, *last, wanted)) return *last;
  if (tree->limit > tree->slot_mask / 2) grow_slots(tree);
  CallNodeId *slot = find_slot(tree, wanted);
  if (!*slot) {
    *VECTOR_AT(&tree->nodes, CallNode, tree->limit) = wanted;
    *slot = tree->limit++;
  }
  return *last = *slot;
}

CallNodeId call_tree_add(CallTree *tree, StackId stack) {
  CallNodeId *known = VECTOR_AT(&tree->node_of_stack, CallNodeId, stack);
  if (*known) return *known;
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(tree->stacks, stack, frames);
  for (uint32_t i = 0; i < depth; i++)
    *known = intern(tree, (CallNode){*known, frames[depth - 1 - i], i});
  return *known;
}
