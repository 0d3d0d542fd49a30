#include "leaks/root_ranks.h"

/* The nearest root is often not the owner: a frame that works on a cache points right into it. */
enum {
  RANK_PYTHON_GLOBAL, /* The interpreter's own globals have caches and stale lists of everything. */
  RANK_LASTING,
  RANK_CURSOR, /* It only points into the middle of one-way chains, whose heads hold more. */
  RANK_STACK,
  RANK_REGISTERS,
};

enum { MOST_LINKS = 16 }; /* A block with more pointers is no link of a chain. */

static bool has_bit(const uint8_t *bits, Node node) { return bits[node / 8] >> node % 8 & 1; }
static void flip_bit(uint8_t *bits, Node node) { bits[node / 8] ^= 1U << node % 8; }

static bool may_point_back(const PointerGraph *graph, Node block, Node source) {
  if (edges_end(graph, block) - edges_begin(graph, block) > MOST_LINKS) return true;
  FOR_EACH_EDGE(edge, graph, block)
    if (edge_target(*edge) == source) return true;
  return false;
}

static FrameId innermost_frame(const ProcessState *state, const Block *block) {
  StackWalk walk = stack_walk(state->analysis->code->stacks, state_bin(state, block)->stack);
  FrameId frame = 0;
  stack_next(&walk, &frame);
  return frame;
}

/* The links of a chain may be made for different callers. */
static bool are_alike(const ProcessState *state, const Block *a, const Block *b) {
  return state_bin(state, a)->stack == state_bin(state, b)->stack ||
         (a->size == b->size && innermost_frame(state, a) == innermost_frame(state, b));
}

static bool is_one_way_link(const Retention *retention, Node source, Node target) {
  return !may_point_back(&retention->graph, target, source) &&
         are_alike(retention->state, retention_block(retention, source),
                   retention_block(retention, target));
}

/* A bit for each block that a root points at, and no earlier link of a chain. */
static uint8_t *find_heads(const Retention *retention) {
  const PointerGraph *graph = &retention->graph;
  uint8_t *heads = HUGE_ARRAY(uint8_t, graph->block_count / 8 + 1);
  for (Node root = graph->block_count; root < graph->node_count; root++)
    FOR_EACH_EDGE(edge, graph, root)
      if (!has_bit(heads, edge_target(*edge))) flip_bit(heads, edge_target(*edge));
  for (Node block = 0; block < graph->block_count; block++)
    FOR_EACH_EDGE(edge, graph, block) {
      Node target = edge_target(*edge);
      if (has_bit(heads, target) && is_one_way_link(retention, block, target))
        flip_bit(heads, target);
    }
  return heads;
}

static uint8_t rank_of(const Retention *retention, const uint8_t *heads, Node root) {
  RootKind kind = retention_root(retention, root)->kind;
  if (kind == ROOT_PYTHON_GLOBAL) return RANK_PYTHON_GLOBAL;
  if (kind == ROOT_STACK) return RANK_STACK;
  if (kind == ROOT_REGISTERS || kind == ROOT_STREAMS || kind == ROOT_IGNORED ||
      kind == ROOT_ALLOCATOR)
    return RANK_REGISTERS;
  FOR_EACH_EDGE(edge, &retention->graph, root)
    if (has_bit(heads, edge_target(*edge))) return RANK_LASTING;
  return RANK_CURSOR;
}

uint8_t *rank_roots(const Retention *retention) {
  const PointerGraph *graph = &retention->graph;
  AUTO_HUGE uint8_t *heads = find_heads(retention);
  uint8_t *ranks = HUGE_ARRAY(uint8_t, (size_t)graph->node_count - graph->block_count + 1);
  for (Node root = graph->block_count; root < graph->node_count; root++)
    ranks[root - graph->block_count] = rank_of(retention, heads, root);
  return ranks;
}
