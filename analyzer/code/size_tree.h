/* The sizes that stacks asked for, as a tree from the allocator outwards. It shows at which call a
 * size is decided. A node's callers are sorted out only when someone asks for them. */
#ifndef HEAPLEDGER_CODE_SIZE_TREE_H
#define HEAPLEDGER_CODE_SIZE_TREE_H

#include "read/stacks.h"

typedef struct {
  uint64_t bytes, blocks;
  uint64_t least, most; /* Of the stacks' mean sizes. */
} Asked;

void asked_add(Asked *sum, Asked more);

/* The stacks whose innermost frames are the same, up to this one. */
typedef struct {
  FrameId frame;
  Asked asked;

  /* Private. */
  uint32_t depth, first_stack;
  GPtrArray *callers;
} SizeNode;

typedef struct SizeTree SizeTree;

SizeTree *size_tree_new(const Stacks *stacks);
void size_tree_free(SizeTree *tree);

/* All are added before the first question. A stack may be added several times. */
void size_tree_add(SizeTree *tree, StackId stack, uint64_t bytes, uint64_t blocks);

/* It stands for the allocator. */
SizeNode *size_tree_root(SizeTree *tree);

/* SizeNode * */
const GPtrArray *size_tree_callers(SizeTree *tree, SizeNode *node);

/* One of those, or NULL. */
SizeNode *size_tree_caller(SizeTree *tree, SizeNode *node, FrameId frame);

#endif
