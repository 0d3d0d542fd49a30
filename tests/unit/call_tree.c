/* Pruning keeps the heaviest calls, and puts every stack either at its end or under a prefix. */
#include "code/call_tree.h"
#include "harness/harness.h"

enum { STACKS = 400, MAX_DEPTH = 8, FIRST_FRAME = 10, DISTINCT_FRAMES = 4, SEED = 7 };

static Stacks *stacks;
static struct {
  StackId stack;
  double weight;
} weighted[STACKS];

static void make_stacks(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  stacks = stacks_new();
  for (size_t i = 0; i < STACKS; i++) {
    PathStep path[MAX_DEPTH];
    size_t depth = g_rand_int_range(random, 0, MAX_DEPTH + 1);
    for (size_t level = 0; level < depth; level++)
      path[level].frame = FIRST_FRAME + g_rand_int_range(random, 0, DISTINCT_FRAMES);
    weighted[i].stack = stacks_intern(stacks, path, 0, depth);
    weighted[i].weight = g_rand_double(random);
  }
}

static void free_stacks(void) { stacks_free(stacks); }

TestSuite(call_tree, .init = make_stacks, .fini = free_stacks);

static CallTree *grown(CallDirection direction, size_t most_nodes, double least_weight) {
  CallTree *tree = call_tree_new();
  for (size_t i = 0; i < STACKS; i++)
    call_tree_add_stack(tree, stacks, weighted[i].stack, direction, weighted[i].weight);
  call_tree_grow(tree, most_nodes, least_weight);
  return tree;
}

/* Checks that the path to the stack's node starts the stack. Returns whether it is all of it. */
static bool check_path(const CallTree *tree, size_t index, CallDirection direction) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, weighted[index].stack, frames), length = 0;
  uint32_t end = tree->ends[index];
  bool folded = end != 0 && call_tree_node(tree, end).frame == NO_CALL;
  if (folded) end = call_tree_node(tree, end).parent;
  for (uint32_t node = end; node; node = call_tree_node(tree, node).parent) length++;
  cr_assert(folded ? length < depth : length == depth);
  for (uint32_t node = end; length--; node = call_tree_node(tree, node).parent)
    cr_assert_eq(call_tree_node(tree, node).frame,
                 frames[direction == BOTTOM_UP ? length : depth - 1 - length]);
  return !folded;
}

Test(call_tree, keeps_everything_that_fits) {
  for (CallDirection direction = 0; direction < CALL_DIRECTIONS; direction++) {
    g_autoptr(CallTree) tree = grown(direction, SIZE_MAX, 0);
    for (size_t i = 0; i < STACKS; i++) cr_assert(check_path(tree, i, direction));
  }
}

Test(call_tree, keeps_a_heavy_stack_whole_in_any_budget_that_fits_it) {
  for (size_t heavy = 0; heavy < STACKS; heavy += 7) {
    CallDirection direction = heavy % CALL_DIRECTIONS;
    size_t budget = MAX_DEPTH + heavy / 4;
    weighted[heavy].weight = STACKS;
    g_autoptr(CallTree) tree = grown(direction, budget, 0);
    weighted[heavy].weight = 0;
    cr_assert_leq(tree->nodes->len, 2 * (budget + 1));
    for (size_t i = 0; i < STACKS; i++) cr_assert(check_path(tree, i, direction) || i != heavy);
  }
}

Test(call_tree, keeps_just_what_weighs_enough_with_heavy_siblings_first) {
  static const double least = 3;
  g_autoptr(CallTree) tree = grown(BOTTOM_UP, SIZE_MAX, least);
  g_autofree double *weights = g_new0(double, tree->nodes->len);
  g_autofree CallNodeId *latest_child = g_new0(CallNodeId, tree->nodes->len);
  for (size_t i = 0; i < STACKS; i++) {
    check_path(tree, i, BOTTOM_UP);
    for (CallNodeId id = tree->ends[i]; id; id = call_tree_node(tree, id).parent)
      weights[id] += weighted[i].weight;
  }
  for (CallNodeId id = 1; id < tree->nodes->len; id++) {
    CallNode node = call_tree_node(tree, id);
    CallNodeId *before = &latest_child[node.parent];
    cr_assert(node.pruned ? weights[id] < node.pruned * least : weights[id] >= least);
    cr_assert(node.pruned || !*before || weights[*before] >= weights[id]);
    *before = id;
  }
}

Test(call_tree, places_a_further_stack_where_one_of_no_weight_ends) {
  for (size_t i = 0; i < STACKS; i += 2) weighted[i].weight = 0;
  g_autoptr(CallTree) tree = grown(BOTTOM_UP, SIZE_MAX, 1);
  for (size_t i = 0; i < STACKS; i += 2) {
    FrameId frames[STACK_CAPACITY];
    size_t depth = stack_frames(stacks, weighted[i].stack, frames);
    cr_assert_eq(call_tree_place(tree, frames, depth), tree->ends[i]);
  }
}
