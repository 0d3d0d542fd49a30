/* Stacks as a tree with one node for each distinct way in which they begin, read from either end.
 * It can be pruned to its heaviest part, and it looks up no symbols.
 *
 *   g_autoptr(CallTree) tree = call_tree_new();
 *   call_tree_add_stack(tree, stacks, stack, TOP_DOWN, weight);   // for each
 *   call_tree_grow(tree, most_nodes, least_weight); */
#ifndef HEAPLEDGER_CODE_CALL_TREE_H
#define HEAPLEDGER_CODE_CALL_TREE_H

#include "read/stacks.h"

typedef enum { TOP_DOWN, BOTTOM_UP, CALL_DIRECTIONS } CallDirection;

/* The root is 0. Siblings are numbered heaviest first. */
typedef uint32_t CallNodeId;

/* The frame of the root, and of a leaf that stands for all that was pruned under its parent. */
#define NO_CALL UINT32_MAX

typedef struct {
  CallNodeId parent; /* A lower id. */
  FrameId frame;
  uint32_t depth;  /* 0 just under the root. */
  uint32_t pruned; /* How many of its parent's branches such a leaf stands for. */
} CallNode;

typedef struct {
  GArray *nodes;    /* CallNode */
  CallNodeId *ends; /* For each stack in turn: where it ends, or the leaf that stands for it. */

  /* Private. */
  GArray *frames, *climbers;
  Vector children;
} CallTree;

CallTree *call_tree_new(void);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

void call_tree_add_stack(CallTree *tree, const Stacks *stacks, StackId stack,
                         CallDirection direction, double weight);
/* The same for frames in their order from the root. They may be any other dense ids instead. */
void call_tree_add(CallTree *tree, const FrameId *frames, size_t count, double weight);

/* Once, when all have been added. It keeps at most `most_nodes`, favouring heavy and shallow ones,
 * and none that weighs less than `least_weight`. Each of them, and the root, may get one such leaf.
 */
void call_tree_grow(CallTree *tree, size_t most_nodes, double least_weight);

/* Afterwards: where a stack of no weight would have ended, for far less than adding it. That leaf
 * may be new, and does not count the stack as `pruned`. */
CallNodeId call_tree_place(CallTree *tree, const FrameId *frames, size_t count);

static inline CallNode call_tree_node(const CallTree *tree, CallNodeId id) {
  return g_array_index(tree->nodes, CallNode, id);
}

#endif
