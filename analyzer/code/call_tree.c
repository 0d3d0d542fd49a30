/* The tree grows from the root, always by its heaviest branch, so the light ones are never built.
 */
#include "code/call_tree.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/vector.h"

/* A branch at this depth counts half, so that a few long chains do not crowd out the rest. */
enum { HALF_WEIGHT_DEPTH = 12 };
enum { PREFETCH_DISTANCE = 16 };

/* A stack on its way up the tree. */
typedef struct {
  size_t next; /* Its next frame, in CallTree.frames, where each stack ends with NO_CALL. */
  uint32_t stack_index;
  FrameId frame; /* The one that it took last. */
  double weight;
} Climber;

/* Neighbouring climbers that leave `parent` through one frame. */
typedef struct {
  CallNodeId parent;
  FrameId frame;
  unsigned depth;
  size_t first, count;
  double weight;
} Branch;

typedef struct {
  CallTree *tree;
  double least_weight;
  Climber *climbers, *spare;
  GSequence *waiting;     /* Branch *, lightest first. */
  Vector branch_of_frame; /* Branch *, while a node is split. */
  GPtrArray *pruned;      /* Branch * */
} Builder;

CallTree *call_tree_new(void) {
  CallTree *tree = g_new(CallTree, 1);
  *tree = (CallTree){.nodes = g_array_new(false, false, sizeof(CallNode)),
                     .frames = g_array_new(false, false, sizeof(FrameId)),
                     .climbers = g_array_new(false, false, sizeof(Climber))};
  return tree;
}

static void forget_stacks(CallTree *tree) {
  g_clear_pointer(&tree->frames, g_array_unref);
  g_clear_pointer(&tree->climbers, g_array_unref);
}

void call_tree_free(CallTree *tree) {
  forget_stacks(tree);
  g_array_unref(tree->nodes);
  vector_clear(&tree->children);
  g_free(tree->ends);
  g_free(tree);
}

void call_tree_add(CallTree *tree, const FrameId *frames, size_t count, double weight) {
  Climber climber = {
      .next = tree->frames->len, .stack_index = tree->climbers->len, .weight = weight};
  g_array_append_val(tree->climbers, climber);
  g_array_append_vals(tree->frames, frames, count);
  g_array_append_vals(tree->frames, &(FrameId){NO_CALL}, 1);
}

void call_tree_add_stack(CallTree *tree, const Stacks *stacks, StackId stack,
                         CallDirection direction, double weight) {
  FrameId frames[STACK_CAPACITY], reversed[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, stack, frames);
  for (size_t i = 0; i < depth; i++) reversed[i] = frames[depth - 1 - i];
  call_tree_add(tree, direction == BOTTOM_UP ? frames : reversed, depth, weight);
}

static CallNodeId add_node(Builder *builder, const Branch *branch, FrameId frame) {
  CallNode node = {branch->parent, frame, .depth = branch->depth - 1};
  return g_array_append_val(builder->tree->nodes, node)->len - 1;
}

static int compare_branches(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
  const Branch *a = left, *b = right;
  return ORDER_OF(a->weight / (HALF_WEIGHT_DEPTH + a->depth),
                  b->weight / (HALF_WEIGHT_DEPTH + b->depth))
             ?: ORDER_OF(b->first, a->first);
}

static Branch **branch_slot(Builder *builder, FrameId frame) {
  return VECTOR_AT(&builder->branch_of_frame, Branch *, frame);
}

/* Moves the climbers one frame on, into `spare`, and returns how many have not ended at `node`. */
static size_t advance(Builder *builder, const Branch *from, CallNodeId node, GPtrArray *branches) {
  const FrameId *frames = (const FrameId *)(void *)builder->tree->frames->data;
  size_t going = 0, end = from->first + from->count;
  for (size_t i = from->first; i < end; i++) {
    if (i + PREFETCH_DISTANCE < end)
      __builtin_prefetch(&frames[builder->climbers[i + PREFETCH_DISTANCE].next]);
    Climber climber = builder->climbers[i];
    climber.frame = frames[climber.next++];
    if (climber.frame == NO_CALL) {
      builder->tree->ends[climber.stack_index] = node;
      continue;
    }
    Branch **slot = branch_slot(builder, climber.frame);
    if (!*slot) {
      Branch branch = {.parent = node, .frame = climber.frame, .depth = from->depth + 1};
      *slot = g_memdup2(&branch, sizeof branch);
      g_ptr_array_add(branches, *slot);
    }
    (*slot)->count++;
    (*slot)->weight += climber.weight;
    builder->spare[going++] = climber;
  }
  return going;
}

/* Sorts the climbers that reached `node` into its branches, by counting. */
static void split(Builder *builder, const Branch *from, CallNodeId node) {
  g_autoptr(GPtrArray) branches = g_ptr_array_new();
  size_t going = advance(builder, from, node, branches), end = from->first;
  for (guint i = 0; i < branches->len; i++) {
    Branch *branch = branches->pdata[i];
    end += branch->count;
    branch->first = end;
  }
  for (const Climber *climber = builder->spare; climber < builder->spare + going; climber++)
    builder->climbers[--(*branch_slot(builder, climber->frame))->first] = *climber;
  for (guint i = 0; i < branches->len; i++) {
    Branch *branch = branches->pdata[i];
    *branch_slot(builder, branch->frame) = NULL;
    if (branch->weight < builder->least_weight)
      g_ptr_array_add(builder->pruned, branch);
    else
      g_sequence_insert_sorted(builder->waiting, branch, compare_branches, NULL);
  }
}

/* Most nodes of a whole tree lie on the last stretch of one stack, where there is nothing to sort.
 */
static void add_lone_stack(Builder *builder, Branch branch) {
  const Climber *climber = &builder->climbers[branch.first];
  const FrameId *next = &g_array_index(builder->tree->frames, FrameId, climber->next);
  for (FrameId frame = branch.frame; frame != NO_CALL; frame = *next++, branch.depth++)
    branch.parent = add_node(builder, &branch, frame);
  builder->tree->ends[climber->stack_index] = branch.parent;
}

/* The caller frees it. */
static Branch *take_heaviest(GSequence *waiting) {
  GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(waiting));
  Branch *branch = g_sequence_get(last);
  g_sequence_remove(last);
  return branch;
}

static void fold_pruned_branches(Builder *builder) {
  CallTree *tree = builder->tree;
  g_autofree CallNodeId *leaf_under = g_new0(CallNodeId, tree->nodes->len);
  for (guint i = 0; i < builder->pruned->len; i++) {
    const Branch *branch = builder->pruned->pdata[i];
    CallNodeId *leaf = &leaf_under[branch->parent];
    if (!*leaf) *leaf = add_node(builder, branch, NO_CALL);
    g_array_index(tree->nodes, CallNode, *leaf).pruned++;
    for (size_t place = branch->first; place < branch->first + branch->count; place++)
      tree->ends[builder->climbers[place].stack_index] = *leaf;
  }
}

void call_tree_grow(CallTree *tree, size_t most_nodes, double least_weight) {
  g_autofree Climber *spare = g_new(Climber, tree->climbers->len);
  g_autoptr(GSequence) waiting = g_sequence_new(NULL);
  g_autoptr(GPtrArray) pruned = g_ptr_array_new_with_free_func(g_free);
  Builder builder = {tree,  least_weight, (Climber *)tree->climbers->data,
                     spare, waiting,      .pruned = pruned};
  tree->ends = g_new(CallNodeId, tree->climbers->len);
  g_array_append_vals(tree->nodes, &(CallNode){.frame = NO_CALL}, 1);
  split(&builder, &(Branch){.count = tree->climbers->len}, 0);
  for (size_t kept = 0; kept < most_nodes && !g_sequence_is_empty(waiting); kept++) {
    g_autofree Branch *branch = take_heaviest(waiting);
    if (branch->count == 1 && most_nodes == SIZE_MAX)
      add_lone_stack(&builder, *branch);
    else
      split(&builder, branch, add_node(&builder, branch, branch->frame));
  }
  while (!g_sequence_is_empty(waiting)) g_ptr_array_add(pruned, take_heaviest(waiting));
  fold_pruned_branches(&builder);
  vector_clear(&builder.branch_of_frame);
  forget_stacks(tree);
}

/* ---- Placing further stacks ------------------------------------------------------------------ */

/* In CallTree.children, by open addressing. */
typedef struct {
  uint64_t key;
  CallNodeId id;
} Child;

/* Its place, or else the empty one where it belongs. */
static inline Child *child_of(const CallTree *tree, CallNodeId parent, FrameId frame) {
  uint64_t key = (uint64_t)parent << 32 | frame;
  for (size_t i = hash_step(0, key) >> 32;; i++) {
    Child *child = (Child *)tree->children.items + (i & (tree->children.capacity - 1));
    if (!child->id) child->key = key;
    if (child->key == key) return child;
  }
}

static void list_children(CallTree *tree) {
  enum { PLACES_PER_NODE = 4 }; /* Each may yet get a leaf. */
  vector_reserve(&tree->children, (size_t)PLACES_PER_NODE << g_bit_storage(tree->nodes->len),
                 sizeof(Child));
  for (CallNodeId id = 1; id < tree->nodes->len; id++)
    child_of(tree, call_tree_node(tree, id).parent, call_tree_node(tree, id).frame)->id = id;
}

CallNodeId call_tree_place(CallTree *tree, const FrameId *frames, size_t count) {
  if (!tree->children.items) list_children(tree);
  CallNodeId node = 0;
  uint32_t depth = 0;
  for (CallNodeId next; depth < count && (next = child_of(tree, node, frames[depth])->id); depth++)
    node = next;
  if (depth == count) return node;
  Child *leaf = child_of(tree, node, NO_CALL);
  if (!leaf->id)
    leaf->id = g_array_append_vals(tree->nodes, &(CallNode){node, NO_CALL, depth, 0}, 1)->len - 1;
  return leaf->id;
}
