/* Verdicts and dominators of random graphs, against their definitions. */
#include "harness/harness.h"
#include "leaks/dominators.h"

enum { GRAPHS = 3000, MAX_BLOCKS = 24, ROOTS = 2, ROOM = MAX_BLOCKS + ROOTS, MAX_DEGREE = 4 };

typedef struct {
  PointerGraph graph;
  uint32_t first_edge[ROOM + 1];
  Edge edges[ROOM * MAX_DEGREE];
} Sample;

typedef uint32_t Set;

static bool has(Set set, Node node) { return set >> node & 1; }

static void make_sample(Sample *sample, GRand *random) {
  Node blocks = (Node)g_rand_int_range(random, 1, MAX_BLOCKS + 1);
  int degree = g_rand_int_range(random, 2, MAX_DEGREE + 2);
  uint32_t count = 0;
  for (Node node = 0; node < blocks + ROOTS; node++) {
    sample->first_edge[node] = count;
    for (int left = g_rand_int_range(random, 0, degree); left > 0; left--)
      sample->edges[count++] =
          edge_to((Node)g_rand_int_range(random, 0, (int)blocks), g_rand_int(random) % 4 == 0);
  }
  sample->first_edge[blocks + ROOTS] = count;
  sample->graph = (PointerGraph){blocks, blocks + ROOTS, sample->first_edge, sample->edges};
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

static Marking mark_all(const PointerGraph *graph) {
  Marking marking = marking_from_roots(graph);
  Node blocks[MAX_BLOCKS];
  for (Node block = 0; block < graph->block_count; block++) blocks[block] = block;
  marking_lose(&marking, blocks, graph->block_count);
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
  g_autofree Node *origins = marking_origins(marking, NULL);
  for (Node block = 0; block < marking->graph->block_count; block++) {
    Mark mark = marking->marks[block];
    if (mark != true_mark(marking->graph, block))
      cr_assert_fail("block %u has mark %d", block, mark);
    bool from_head = marking->marks[origins[block]] == MARK_LOST;
    if (from_head != (mark >= MARK_INDIRECT)) cr_assert_fail("block %u has a wrong origin", block);
  }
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
    Sample sample;
    make_sample(&sample, random);
    Marking marking = mark_all(&sample.graph);
    check_marks(&marking);
    check_dominators(&marking);
    marking_clear(&marking);
  }
}

Test(retention, a_long_chain_needs_no_recursion_and_a_group_counts_it_once) {
  enum { LENGTH = 1000000 };
  g_autofree uint32_t *first_edge = g_new(uint32_t, LENGTH + 2);
  g_autofree Edge *edges = g_new(Edge, LENGTH + 1);
  g_autofree uint64_t *weights = g_new(uint64_t, LENGTH + 1);
  g_autofree uint32_t *groups = g_new(uint32_t, LENGTH + 1);
  for (Node node = 0; node <= LENGTH; node++) {
    first_edge[node] = node;
    edges[node] = edge_to((node ? node : LENGTH) - 1, false);
    weights[node] = node < LENGTH;
    groups[node] = node < LENGTH / 4 ? 0 : 1;
  }
  first_edge[LENGTH + 1] = LENGTH + 1;
  PointerGraph ring = {LENGTH, LENGTH + 1, first_edge, edges};
  Marking marking = marking_from_roots(&ring);
  Dominators dominators = dominators_find(&marking);

  uint64_t totals[2] = {0};
  dominators_accumulate(&dominators, weights);
  dominators_sum_groups(&dominators, weights, groups, 2, totals);
  cr_assert_eq(totals[0], LENGTH / 4);
  cr_assert_eq(totals[1], LENGTH);
  dominators_clear(&dominators);
  marking_clear(&marking);
}
