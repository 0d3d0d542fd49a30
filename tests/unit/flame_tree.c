/* Pruning keeps the heaviest calls, and puts every stack either at its end or under a prefix. */
#include "html/flame_tree.h"
#include "harness/harness.h"

enum { STACKS = 400, MAX_DEPTH = 8, FIRST_FRAME = 10, DISTINCT_FRAMES = 4, SEED = 7 };

static Stacks *stacks;
static WeightedStack weighted[STACKS];

static void make_stacks(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  stacks = stacks_new();
  for (size_t i = 0; i < STACKS; i++) {
    PathStep path[MAX_DEPTH];
    size_t depth = g_rand_int_range(random, 0, MAX_DEPTH + 1);
    for (size_t level = 0; level < depth; level++)
      path[level].frame = FIRST_FRAME + g_rand_int_range(random, 0, DISTINCT_FRAMES);
    weighted[i] = (WeightedStack){stacks_intern(stacks, path, 0, depth), g_rand_double(random)};
  }
}

static void free_stacks(void) { stacks_free(stacks); }

TestSuite(flame_tree, .init = make_stacks, .fini = free_stacks);

static FlameNode node_at(const FlameTree *tree, uint32_t index) {
  return g_array_index(tree->nodes, FlameNode, index);
}

/* Checks that the path to the stack's node starts the stack. Returns whether it is all of it. */
static bool check_path(const FlameTree *tree, size_t index, FlameDirection direction) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, weighted[index].stack, frames), length = 0;
  uint32_t end = tree->node_of[index];
  bool folded = end != 0 && node_at(tree, end).frame == FLAME_NO_FRAME;
  if (folded) end = node_at(tree, end).parent;
  for (uint32_t node = end; node; node = node_at(tree, node).parent) length++;
  cr_assert(folded ? length < depth : length == depth);
  for (uint32_t node = end; length--; node = node_at(tree, node).parent)
    cr_assert_eq(node_at(tree, node).frame,
                 frames[direction == FLAME_BOTTOM_UP ? length : depth - 1 - length]);
  return !folded;
}

Test(flame_tree, keeps_everything_that_fits) {
  for (FlameDirection direction = 0; direction < FLAME_DIRECTIONS; direction++) {
    g_auto(FlameTree) tree = flame_tree_build(stacks, weighted, STACKS, direction, SIZE_MAX);
    for (size_t i = 0; i < STACKS; i++) cr_assert(check_path(&tree, i, direction));
  }
}

Test(flame_tree, keeps_a_heavy_stack_whole_in_any_budget_that_fits_it) {
  for (size_t heavy = 0; heavy < STACKS; heavy += 7) {
    FlameDirection direction = heavy % FLAME_DIRECTIONS;
    size_t budget = MAX_DEPTH + heavy / 4;
    weighted[heavy].weight = STACKS;
    g_auto(FlameTree) tree = flame_tree_build(stacks, weighted, STACKS, direction, budget);
    weighted[heavy].weight = 0;
    cr_assert_leq(tree.nodes->len, 2 * (budget + 1));
    for (size_t i = 0; i < STACKS; i++) cr_assert(check_path(&tree, i, direction) || i != heavy);
  }
}
