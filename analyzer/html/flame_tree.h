/* The heaviest part of a call tree, in a bounded number of nodes. It looks up no symbols. */
#ifndef HEAPLEDGER_HTML_FLAME_TREE_H
#define HEAPLEDGER_HTML_FLAME_TREE_H

#include "read/stacks.h"

typedef enum { FLAME_TOP_DOWN, FLAME_BOTTOM_UP, FLAME_DIRECTIONS } FlameDirection;

/* The frame of the root, and of a leaf that stands for all that was left out under its parent. */
#define FLAME_NO_FRAME UINT32_MAX

typedef struct {
  uint32_t parent; /* A lower index. The root is node 0. */
  FrameId frame;
} FlameNode;

typedef struct {
  StackId stack;
  double weight;
} WeightedStack;

typedef struct {
  GArray *nodes;     /* FlameNode */
  uint32_t *node_of; /* For each stack: the node where it ends, or the leaf that stands for it. */
} FlameTree;

/* Keeps the `max_frames` heaviest nodes, favouring shallow ones. Each of them, and the root, may
 * get one such leaf. */
FlameTree flame_tree_build(const Stacks *stacks, const WeightedStack *weighted, size_t count,
                           FlameDirection direction, size_t max_frames);

void flame_tree_clear(FlameTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlameTree, flame_tree_clear)

#endif
