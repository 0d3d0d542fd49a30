#include "code/size_tree.h"

#include "base/order.h"
#include "base/vector.h"

typedef struct {
  uint64_t bytes, blocks;
  StackId next; /* In the list of its node, which NO_STACK ends. */
} Entry;

struct SizeTree {
  const Stacks *stacks;
  Vector entries;         /* Entry, by StackId. */
  Vector caller_of_frame; /* SizeNode *, while one node's are sorted out. */
  GPtrArray *nodes;
  SizeNode *root;
};

void asked_add(Asked *sum, Asked more) {
  sum->least = sum->blocks ? MIN(sum->least, more.least) : more.least;
  sum->most = MAX(sum->most, more.most);
  sum->bytes += more.bytes;
  sum->blocks += more.blocks;
}

static void node_free(void *data) {
  SizeNode *node = data;
  if (node->callers) g_ptr_array_unref(node->callers);
  g_free(node);
}

static SizeNode *add_node(SizeTree *tree, FrameId frame, uint32_t depth) {
  SizeNode *node = g_memdup2(&(SizeNode){.frame = frame, .depth = depth}, sizeof *node);
  g_ptr_array_add(tree->nodes, node);
  return node;
}

SizeTree *size_tree_new(const Stacks *stacks) {
  SizeTree *tree = g_new(SizeTree, 1);
  *tree = (SizeTree){stacks, .nodes = g_ptr_array_new_with_free_func(node_free)};
  tree->root = add_node(tree, 0, 0);
  return tree;
}

void size_tree_free(SizeTree *tree) {
  vector_clear(&tree->entries);
  vector_clear(&tree->caller_of_frame);
  g_ptr_array_unref(tree->nodes);
  g_free(tree);
}

void size_tree_add(SizeTree *tree, StackId stack, uint64_t bytes, uint64_t blocks) {
  if (stack == NO_STACK || !blocks) return;
  Entry *entry = VECTOR_AT(&tree->entries, Entry, stack);
  if (!entry->blocks) {
    entry->next = tree->root->first_stack;
    tree->root->first_stack = stack;
  }
  entry->bytes += bytes;
  entry->blocks = MAX(entry->blocks + blocks, 1); /* A damaged sum may wrap. */
}

SizeNode *size_tree_root(SizeTree *tree) { return tree->root; }

static int by_frame(const void *a, const void *b) {
  return ORDER_OF((*(SizeNode *const *)a)->frame, (*(SizeNode *const *)b)->frame);
}

static void hand_to(SizeNode *caller, StackId stack, Entry *entry) {
  uint64_t mean = entry->bytes / MAX(entry->blocks, 1U);
  asked_add(&caller->asked, (Asked){entry->bytes, entry->blocks, mean, mean});
  entry->next = caller->first_stack;
  caller->first_stack = stack;
}

const GPtrArray *size_tree_callers(SizeTree *tree, SizeNode *node) {
  if (node->callers) return node->callers;
  node->callers = g_ptr_array_new();
  for (StackId stack = node->first_stack, next = 0; stack != NO_STACK; stack = next) {
    Entry *entry = VECTOR_AT(&tree->entries, Entry, stack);
    next = entry->next;
    FrameId frame = 0;
    if (!stack_frame_at(tree->stacks, stack, node->depth, &frame)) continue;
    SizeNode **caller = VECTOR_AT(&tree->caller_of_frame, SizeNode *, frame);
    if (!*caller) g_ptr_array_add(node->callers, *caller = add_node(tree, frame, node->depth + 1));
    hand_to(*caller, stack, entry);
  }
  for (guint i = 0; i < node->callers->len; i++)
    *VECTOR_AT(&tree->caller_of_frame, SizeNode *, ((SizeNode *)node->callers->pdata[i])->frame) =
        NULL;
  g_ptr_array_sort(node->callers, by_frame);
  return node->callers;
}

SizeNode *size_tree_caller(SizeTree *tree, SizeNode *node, FrameId frame) {
  const GPtrArray *callers = size_tree_callers(tree, node);
  const SizeNode *wanted = &(SizeNode){.frame = frame};
  SizeNode **found = callers->len
                         ? bsearch(&wanted, callers->pdata, callers->len, sizeof(void *), by_frame)
                         : NULL;
  return found ? *found : NULL;
}
