/* Verdicts and dominators of random graphs, against their definitions. */
#include "harness/harness.h"
#include "leaks/dominators.h"

enum { GRAPHS = 3000, MAX_BLOCKS = 24, ROOTS = 2, MAX_DEGREE = 4 };

typedef uint32_t Set;

static bool has(Set set, Node node) { return set >> node & 1; }

static void add_edge(PointerGraph *graph, uint32_t index, Edge edge) {
  vector_reserve(&graph->edges, index + 2, sizeof edge);
  *VECTOR_AT(&graph->edges, Edge, index) = edge;
}

static void end_graph(PointerGraph *graph, uint32_t edges) {
  add_edge(graph, edges, 0);
  packed_array_append(&graph->first_edge, edges);
  packed_array_finish(&graph->first_edge);
}

static PointerGraph make_graph(GRand *random) {
  Node blocks = (Node)g_rand_int_range(random, 1, MAX_BLOCKS + 1);
  PointerGraph graph = {blocks, .node_count = blocks + ROOTS};
  int degree = g_rand_int_range(random, 2, MAX_DEGREE + 2);
  uint32_t count = 0;
  for (Node node = 0; node < graph.node_count; node++) {
    packed_array_append(&graph.first_edge, count);
    for (int left = g_rand_int_range(random, 0, degree); left > 0; left--) {
      Node target = (Node)g_rand_int_range(random, 0, (int)blocks);
      add_edge(&graph, count++, edge_to(target, g_rand_int(random) % 4 == 0));
    }
  }
  end_graph(&graph, count);
  return graph;
}

/* All that `from` leads to through `allowed` nodes, itself included. */
static Set closure(const PointerGraph *graph, Set from, Set allowed, bool follows_weak) {
  for (Set before = 0; before != from;) {
    before = from;
    for (Node node = 0; node < graph->node_count; node++)
      for (const Edge *edge = edges_begin(graph, node); edge < edges_end(graph, node); edge++)
        if (has(from, node) && (follows_weak || !edge_is_weak(*edge)))
          from |= 1U << edge_target(*edge) & allowed;
  }
  return from;
}

static Set roots_of(const PointerGraph *graph) { return ((1U << ROOTS) - 1) << graph->block_count; }

static uint64_t birth_of(const void *unused G_GNUC_UNUSED, Node block) { return block; }

static Marking mark_all(const PointerGraph *graph, bool skips_paths) {
  Marking marking = marking_from_roots(graph, NULL, skips_paths);
  marking_lose(&marking, birth_of, NULL);
  return marking;
}

/* A head is the first block of a cycle, or a lone block, that nothing else leads to. */
static Mark true_mark(const PointerGraph *graph, Node block) {
  if (has(closure(graph, roots_of(graph), ~0U, false), block)) return MARK_REACHABLE;
  if (has(closure(graph, roots_of(graph), ~0U, true), block)) return MARK_INTERIOR;
  Set below = closure(graph, 1U << block, ~0U, true);
  for (Node other = 0; other < graph->block_count; other++)
    if (has(closure(graph, 1U << other, ~0U, true), block) && (other < block || !has(below, other)))
      return MARK_INDIRECT;
  return MARK_LOST;
}

static void check_marks(const Marking *marking) {
  uint32_t distances[MAX_BLOCKS + ROOTS];
  AUTO_HUGE Node *origins = marking_origins(marking, distances);
  for (Node block = 0; block < marking->graph->block_count; block++) {
    Mark mark = marking->marks[block];
    if (mark != true_mark(marking->graph, block))
      cr_assert_fail("block %u has mark %d", block, mark);
    bool from_head = marking->marks[origins[block]] == MARK_LOST;
    if (from_head != (mark >= MARK_INDIRECT)) cr_assert_fail("block %u has a wrong origin", block);
  }
}

/* Of the heads that lead to an indirect block, the youngest is its origin. */
static void check_origins(const Marking *marking) {
  const PointerGraph *graph = marking->graph;
  Marking skipping = mark_all(graph, true);
  uint32_t distances[MAX_BLOCKS + ROOTS];
  AUTO_HUGE Node *origins = marking_origins(marking, distances);
  for (Node block = 0; block < graph->block_count; block++) {
    if (marking_start(&skipping, block).origin != origins[block])
      cr_assert_fail("block %u has two origins", block);
    for (Node head = origins[block] + 1; head < graph->block_count; head++)
      if (marking->marks[block] == MARK_INDIRECT && marking->marks[head] == MARK_LOST &&
          has(closure(graph, 1U << head, ~0U, true), block))
        cr_assert_fail("block %u belongs to the younger head %u", block, head);
  }
  marking_clear(&skipping);
}

/* What is still held once `removed` is gone, safest marks first. */
static Set held_without(const Marking *marking, Node removed) {
  Set held = 0;
  for (Mark worst = MARK_REACHABLE; worst <= MARK_INDIRECT; worst++) {
    Set allowed = 0;
    for (Node node = 0; node < marking->graph->node_count; node++) {
      if (node == removed || MIN(marking->marks[node], MARK_INDIRECT) != worst) continue;
      allowed |= 1U << node;
      if (marking->holders[node] == NO_NODE) held |= 1U << node;
    }
    held = closure(marking->graph, held, allowed, true);
  }
  return held;
}

static void check_dominators(const Marking *marking) {
  Dominators dominators = dominators_find(marking);
  Set everything = (1U << dominators.count) - 1;
  for (Node place = 0; place < dominators.count; place++) {
    Node node = dominators.order[place];
    Set dominated = 0;
    for (Node i = 0; i < dominators.extents[node]; i++)
      dominated |= 1U << dominators.order[place + i];
    if (dominated != (everything & ~held_without(marking, node)))
      cr_assert_fail("node %u dominates %#x", node, dominated);
  }
  dominators_clear(&dominators);
}

Test(retention, random_graphs_match_the_definitions) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  for (int i = 0; i < GRAPHS; i++) {
    PointerGraph graph = make_graph(random);
    Marking marking = mark_all(&graph, false);
    check_marks(&marking);
    check_dominators(&marking);
    check_origins(&marking);
    marking_clear(&marking);
    pointer_graph_clear(&graph);
  }
}

Test(retention, a_long_chain_needs_no_recursion_and_a_group_counts_it_once) {
  enum { LENGTH = 1000000 };
  PointerGraph ring = {LENGTH, .node_count = LENGTH + 1};
  g_autofree uint64_t *weights = g_new(uint64_t, LENGTH + 1);
  g_autofree uint32_t *groups = g_new(uint32_t, LENGTH + 1);
  for (Node node = 0; node <= LENGTH; node++) {
    packed_array_append(&ring.first_edge, node);
    add_edge(&ring, node, edge_to((node ? node : LENGTH) - 1, false));
    weights[node] = node < LENGTH;
    groups[node] = node < LENGTH / 4 ? 0 : 1;
  }
  end_graph(&ring, LENGTH + 1);
  Marking marking = marking_from_roots(&ring, NULL, false);
  Dominators dominators = dominators_find(&marking);

  uint64_t totals[2] = {0};
  dominators_accumulate(&dominators, weights);
  dominators_sum_groups(&dominators, weights, groups, 2, totals);
  cr_assert_eq(totals[0], LENGTH / 4);
  cr_assert_eq(totals[1], LENGTH);
  dominators_clear(&dominators);
  marking_clear(&marking);
  pointer_graph_clear(&ring);
}

Test(retention, more_origins_than_have_numbers_are_told_apart) {
  enum { LENGTH = 3, BLOCKS = 70000 * LENGTH };
  PointerGraph chains = {BLOCKS, .node_count = BLOCKS};
  uint32_t edges = 0;
  for (Node node = 0; node < BLOCKS; node++) {
    packed_array_append(&chains.first_edge, edges);
    if ((node + 1) % LENGTH) add_edge(&chains, edges++, edge_to(node + 1, false));
  }
  end_graph(&chains, edges);
  Marking marking = mark_all(&chains, true);
  size_t wrong = 0;
  for (Node node = 0; node < BLOCKS; node++)
    wrong += marking_start(&marking, node).origin != node - node % LENGTH;
  cr_assert_eq(wrong, 0);
  marking_clear(&marking);
  pointer_graph_clear(&chains);
}
