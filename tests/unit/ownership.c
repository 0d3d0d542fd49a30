/* Every expected value here is what Perfetto's trace processor computes. */
#include "accounting/ownership.h"

#include <criterion/criterion.h>

static MemoryGraph *graph;

static void set_up(void) { graph = memory_graph_new(); }
static void tear_down(void) { memory_graph_free(graph); }
TestSuite(ownership, .init = set_up, .fini = tear_down);

static MemoryNode *add(const char *path, uint64_t size) {
  g_auto(GStrv) names = g_strsplit(path, "/", -1);
  MemoryNode *node = graph->root;
  for (char **name = names; *name; name++) node = memory_graph_child(graph, node, "%s", *name);
  node->size = size;
  return node;
}

static void expect(const char *path, uint64_t size, uint64_t effective_size) {
  if (!graph->nodes->len) memory_graph_solve(graph);
  const MemoryNode *node = g_hash_table_lookup(graph->by_path, path);
  cr_assert_not_null(node, "no %s", path);
  cr_expect_eq(node->size, size, "%s has size %lu", path, node->size);
  cr_expect_eq(node->effective_size, effective_size, "%s has %lu", path, node->effective_size);
}

static void add_two_owners(int32_t importance_of_a, int32_t importance_of_b) {
  MemoryNode *block = add("heap/block", 100);
  memory_node_own(add("cat/a", 60), block, importance_of_a);
  memory_node_own(add("cat/b", 80), block, importance_of_b);
}

Test(ownership, what_children_leave_is_unspecified) {
  add("heap", 100);
  add("heap/a", 30);
  add("heap/b", 50);
  expect("heap/<unspecified>", 20, 20);
  expect("heap", 100, 100);
}

Test(ownership, a_size_that_is_too_small_is_raised) {
  add("heap", 10);
  memory_node_own(add("owner", 50), add("heap/a", 30), 0);
  expect("heap", 50, 0);
}

Test(ownership, a_sibling_owner_is_not_added_to_its_parent) {
  memory_node_own(add("m/objs", 70), add("m/arena", 100), 0);
  expect("m", 100, 100);
  expect("m/arena", 100, 30);
}

Test(ownership, the_more_important_owner_is_charged_first) {
  add_two_owners(2, 1);
  expect("cat/a", 60, 60);
  expect("cat/b", 80, 20);
  expect("heap/block", 100, 20);
  expect("heap", 100, 20);
  expect("cat", 140, 80);
}

Test(ownership, a_larger_and_more_important_owner_leaves_nothing) {
  add_two_owners(1, 2);
  expect("cat/a", 60, 0);
  expect("cat/b", 80, 80);
  expect("heap/block", 100, 20);
}

Test(ownership, equal_owners_split_what_they_have_in_common) {
  add_two_owners(0, 0);
  expect("cat/a", 60, 30);
  expect("cat/b", 80, 50);
  expect("heap", 100, 20);
  expect("cat", 140, 80);
}

Test(ownership, several_groups_of_owners) {
  MemoryNode *target = add("target", 1000);
  memory_node_own(add("a", 600), target, 2);
  memory_node_own(add("b", 700), target, 2);
  memory_node_own(add("c", 500), target, 1);
  memory_node_own(add("d", 800), target, 0);
  expect("a", 600, 300);
  expect("b", 700, 400);
  expect("c", 500, 0);
  expect("d", 800, 100);
  expect("target", 1000, 200);
}

Test(ownership, a_chain) {
  MemoryNode *chunk = add("chunk", 80);
  memory_node_own(add("object", 50), chunk, 0);
  memory_node_own(chunk, add("map", 100), 0);
  expect("object", 50, 50);
  expect("chunk", 80, 30);
  expect("map", 100, 20);
  cr_assert_eq(graph->root->effective_size, 100);
}

Test(ownership, truncation_loses_a_byte) {
  MemoryNode *target = add("target", 100);
  memory_node_own(add("a", 100), target, 0);
  memory_node_own(add("b", 100), target, 0);
  memory_node_own(add("c", 100), target, 0);
  expect("a", 100, 33);
  expect("c", 100, 33);
  expect("target", 100, 0);
}

Test(ownership, the_leaves_of_a_target_pay_pro_rata) {
  memory_node_own(add("owner", 40), add("inner", 0), 0);
  add("inner/large", 75);
  add("inner/small", 25);
  expect("owner", 40, 40);
  expect("inner/large", 75, 45);
  expect("inner/small", 25, 15);
}

Test(ownership, owners_of_one_target_are_taken_to_overlap) {
  MemoryNode *arena = add("arena", 100);
  memory_node_own(add("cat/a", 30), arena, 0);
  memory_node_own(add("cat/b", 50), arena, 0);
  expect("cat/a", 30, 15);
  expect("cat/b", 50, 35);
  expect("arena", 100, 50);
}

Test(ownership, disjoint_owners_with_a_target_each) {
  add("arena", 100);
  memory_node_own(add("cat/a", 30), add("arena/a", 0), 0);
  memory_node_own(add("cat/b", 50), add("arena/b", 0), 0);
  expect("cat/a", 30, 30);
  expect("cat/b", 50, 50);
  expect("arena/a", 30, 0);
  expect("arena/<unspecified>", 20, 20);
}

Test(ownership, disjoint_owners_through_their_parent) {
  memory_node_own(add("cat", 0), add("arena", 100), 0);
  add("cat/a", 30);
  add("cat/b", 50);
  expect("cat/a", 30, 30);
  expect("cat/b", 50, 50);
  expect("arena", 100, 20);
}

Test(ownership, owning_a_node_and_its_child_counts_bytes_twice) {
  memory_node_own(add("y", 50), add("arena", 0), 0);
  memory_node_own(add("x", 80), add("arena/a", 100), 0);
  expect("x", 80, 80);
  expect("y", 50, 50);
  expect("arena", 100, 0);
}

Test(ownership, the_first_edge_wins) {
  MemoryNode *owner = add("owner", 10);
  memory_node_own(owner, add("first", 10), 0);
  memory_node_own(owner, add("second", 10), 5);
  expect("first", 10, 0);
  expect("second", 10, 10);
}

Test(ownership, any_name_is_one_part_of_a_path) {
  MemoryNode *node = memory_graph_child(graph, add("top", 0), "%s", "operator/\xff");
  cr_assert_str_eq(node->path, "top/operator\u2215\ufffd");
  cr_assert_str_eq(memory_graph_child(graph, graph->root, "%s", "")->path, "unnamed");
}
