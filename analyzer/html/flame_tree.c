/* The tree grows from the root, always by its heaviest branch, so the light ones are never built.
 */
#include "html/flame_tree.h"

#include "base/vector.h"

/* A branch at this depth counts half, so that a few long chains do not crowd out the rest. */
enum { HALF_WEIGHT_DEPTH = 12 };

/* A stack on its way down the tree. */
typedef struct {
  size_t next; /* Its next frame, in Builder.frames. */
  uint32_t stack_index;
  FrameId frame; /* The one that it took last. */
  double weight;
} Walker;

/* Neighbouring walkers that leave `parent` through one frame. */
typedef struct {
  uint32_t parent;
  FrameId frame;
  unsigned depth;
  size_t first, count;
  double weight;
} Branch;

typedef struct {
  FlameTree tree;
  GArray *frames; /* FrameId: every stack in the order of its walk, ended by FLAME_NO_FRAME. */
  Walker *walkers, *spare;
  GSequence *waiting;     /* Branch *, lightest first. */
  Vector branch_of_frame; /* Branch *, while a node is split. */
} Builder;

static void add_frames(GArray *all, const Stacks *stacks, StackId stack, FlameDirection direction) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, stack, frames), start = all->len;
  g_array_set_size(all, start + depth + 1);
  FrameId *copy = &g_array_index(all, FrameId, start);
  for (size_t i = 0; i < depth; i++)
    copy[i] = frames[direction == FLAME_BOTTOM_UP ? i : depth - 1 - i];
  copy[depth] = FLAME_NO_FRAME;
}

static uint32_t add_node(Builder *builder, uint32_t parent, FrameId frame) {
  FlameNode node = {parent, frame};
  g_array_append_val(builder->tree.nodes, node);
  return builder->tree.nodes->len - 1;
}

static int compare_branches(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
  const Branch *a = left, *b = right;
  if (a->weight != b->weight) return a->weight < b->weight ? -1 : 1;
  return a->first < b->first ? 1 : -1;
}

static Branch **branch_slot(Builder *builder, FrameId frame) {
  return VECTOR_AT(&builder->branch_of_frame, Branch *, frame);
}

/* Moves the walkers one frame on, into `spare`, and returns how many have not ended at `node`. */
static size_t advance(Builder *builder, const Branch *from, uint32_t node, GPtrArray *branches) {
  size_t going = 0;
  for (size_t i = from->first; i < from->first + from->count; i++) {
    Walker walker = builder->walkers[i];
    walker.frame = g_array_index(builder->frames, FrameId, walker.next++);
    if (walker.frame == FLAME_NO_FRAME) {
      builder->tree.node_of[walker.stack_index] = node;
      continue;
    }
    Branch **slot = branch_slot(builder, walker.frame);
    if (!*slot) {
      Branch branch = {.parent = node, .frame = walker.frame, .depth = from->depth + 1};
      *slot = g_memdup2(&branch, sizeof branch);
      g_ptr_array_add(branches, *slot);
    }
    (*slot)->count++;
    (*slot)->weight += walker.weight;
    builder->spare[going++] = walker;
  }
  return going;
}

/* Sorts the walkers that reached `node` into its branches, by counting. */
static void split(Builder *builder, const Branch *from, uint32_t node) {
  g_autoptr(GPtrArray) branches = g_ptr_array_new();
  size_t going = advance(builder, from, node, branches), end = from->first;
  for (guint i = 0; i < branches->len; i++) {
    Branch *branch = branches->pdata[i];
    end += branch->count;
    branch->first = end;
    branch->weight /= HALF_WEIGHT_DEPTH + branch->depth;
  }
  for (const Walker *walker = builder->spare; walker < builder->spare + going; walker++)
    builder->walkers[--(*branch_slot(builder, walker->frame))->first] = *walker;
  for (guint i = 0; i < branches->len; i++) {
    Branch *branch = branches->pdata[i];
    *branch_slot(builder, branch->frame) = NULL;
    g_sequence_insert_sorted(builder->waiting, branch, compare_branches, NULL);
  }
}

/* The caller frees it. */
static Branch *take_heaviest(GSequence *waiting) {
  GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(waiting));
  Branch *branch = g_sequence_get(last);
  g_sequence_remove(last);
  return branch;
}

static void fold_waiting_branches(Builder *builder) {
  g_autofree uint32_t *leaf_under = g_new0(uint32_t, builder->tree.nodes->len);
  while (!g_sequence_is_empty(builder->waiting)) {
    g_autofree Branch *branch = take_heaviest(builder->waiting);
    uint32_t *leaf = &leaf_under[branch->parent];
    if (!*leaf) *leaf = add_node(builder, branch->parent, FLAME_NO_FRAME);
    for (size_t i = branch->first; i < branch->first + branch->count; i++)
      builder->tree.node_of[builder->walkers[i].stack_index] = *leaf;
  }
}

static void grow(Builder *builder, size_t walkers, size_t max_frames) {
  split(builder, &(Branch){.count = walkers}, add_node(builder, 0, FLAME_NO_FRAME));
  for (size_t kept = 0; kept < max_frames && !g_sequence_is_empty(builder->waiting); kept++) {
    g_autofree Branch *branch = take_heaviest(builder->waiting);
    split(builder, branch, add_node(builder, branch->parent, branch->frame));
  }
  fold_waiting_branches(builder);
}

FlameTree flame_tree_build(const Stacks *stacks, const WeightedStack *weighted, size_t count,
                           FlameDirection direction, size_t max_frames) {
  g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameId));
  g_autofree Walker *walkers = g_new(Walker, count);
  g_autofree Walker *spare = g_new(Walker, count);
  g_autoptr(GSequence) waiting = g_sequence_new(NULL);
  for (size_t i = 0; i < count; i++) {
    walkers[i] = (Walker){.next = frames->len, .stack_index = i, .weight = weighted[i].weight};
    add_frames(frames, stacks, weighted[i].stack, direction);
  }
  FlameTree tree = {g_array_new(false, false, sizeof(FlameNode)), g_new(uint32_t, count)};
  Builder builder = {tree, frames, walkers, spare, waiting, {0}};
  grow(&builder, count, max_frames);
  vector_clear(&builder.branch_of_frame);
  return tree;
}

void flame_tree_clear(FlameTree *tree) {
  g_array_unref(tree->nodes);
  g_free(tree->node_of);
}
