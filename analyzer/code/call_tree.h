/* Stacks as a tree with one node for each distinct run of outermost frames, as Perfetto's
 * stack_profile_callsite has them. It holds only the stacks that it was asked about. */
#ifndef HEAPLEDGER_CODE_CALL_TREE_H
#define HEAPLEDGER_CODE_CALL_TREE_H

#include "read/stacks.h"

typedef uint32_t CallNodeId;

typedef struct {
  CallNodeId parent; /* A lower id. 0 for an outermost frame. */
  FrameId frame;
  uint32_t depth; /* 0 for an outermost frame. */
} CallNode;

typedef struct CallTree CallTree;

CallTree *call_tree_new(const Stacks *stacks);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* The node of the stack's innermost frame, or 0 for NO_STACK. Asking again is one load. */
CallNodeId call_tree_add(CallTree *tree, StackId stack);

/* Ids run from 1 to one less than this. */
uint32_t call_tree_limit(const CallTree *tree);
CallNode call_tree_node(const CallTree *tree, CallNodeId id);

#endif
