/* Types are read from all over a large program's debug information. So a report that shows only the
 * largest sites looks only into those, and into every block that leads to them. So what it says of
 * them is what a report of all sites says. */
#include "leaks/typing_parts.h"

#include "base/hash.h"
#include "base/radix_sort.h"

/* Reading a stack's types takes about as long as finding what leads to so many blocks. */
enum { BLOCKS_WORTH_A_STACK = 1 << 16 };

typedef struct {
  uint64_t bytes[MARK_NONE];
  bool is_large;
} StackWeight;

/* A filter may hide the largest. */
TypeEffort type_effort_for(const Analysis *analysis, size_t lost, size_t others) {
  if (!lost || filter_narrows(analysis->filter)) return TYPES_OF_ALL;
  return (TypeEffort){(uint32_t)MIN(lost, UINT32_MAX), (uint32_t)MIN(others, UINT32_MAX), NULL};
}

uint64_t type_effort_hash(TypeEffort effort) {
  uint64_t hash = hash_step(0, (uint64_t)effort.lost << 32 | effort.others);
  g_autoptr(GList) stacks = effort.stacks ? g_hash_table_get_keys(effort.stacks) : NULL;
  for (GList *item = stacks; item; item = item->next) hash += hash_step(1, (uintptr_t)item->data);
  return hash;
}

static uint32_t most_stacks(TypeEffort effort, Mark mark) {
  return mark == MARK_LOST ? effort.lost : effort.others;
}

bool type_effort_covers(TypeEffort effort, const StackCensus *census) {
  uint64_t left_out = 0;
  for (Mark mark = 0; mark < MARK_NONE; mark++)
    left_out += census->stacks[mark] - MIN(census->stacks[mark], most_stacks(effort, mark));
  return left_out <= census->blocks / BLOCKS_WORTH_A_STACK;
}

static void choose_largest(StackWeight *weights, size_t stacks, Mark mark, uint32_t most) {
  g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Keyed));
  for (StackId stack = 0; stack < stacks; stack++)
    if (weights[stack].bytes[mark])
      g_array_append_val(ranked, ((Keyed){~weights[stack].bytes[mark], stack}));
  radix_sort((Keyed *)(void *)ranked->data, ranked->len);
  for (guint i = 0; i < MIN(ranked->len, most); i++)
    weights[g_array_index(ranked, Keyed, i).value].is_large = true;
}

/* The pointers at each block, as a chain for each. */
typedef struct {
  Node source;
  uint32_t next; /* An index, or 0. */
} Referrer;

typedef struct {
  const Typer *typer;
  uint8_t *wanted;
  uint32_t *first; /* By node. */
  Vector referrers;
  Queue queue;
} Widener;

/* Those of the blocks that are wanted already would add nothing. */
static void list_referrers(Widener *widener) {
  const PointerGraph *graph = widener->typer->graph;
  uint32_t count = 0;
  for (Node node = 0; node < graph->node_count; node++) {
    if (widener->wanted[node]) continue;
    FOR_EACH_EDGE(edge, graph, node) {
      uint32_t *first = &widener->first[edge_target(*edge)];
      *VECTOR_AT(&widener->referrers, Referrer, ++count) = (Referrer){node, *first};
      *first = count;
    }
  }
}

static void want(Widener *widener, Node node) {
  if (!widener->wanted[node]) queue_push(&widener->queue, node);
  widener->wanted[node] = true;
}

/* Any pointer at a block may give it its type or its path. A cycle is known only from all that its
 * head holds. */
static void want_neighbours(Widener *widener, Node node) {
  const Referrer *referrers = widener->referrers.items;
  for (uint32_t at = widener->first[node]; at; at = referrers[at].next)
    want(widener, referrers[at].source);
  const Marking *marking = widener->typer->from.marking;
  if (marking->marks[node] < MARK_INDIRECT) return;
  FOR_EACH_EDGE(edge, marking->graph, node)
    if (marking->holders[edge_target(*edge)] == node) want(widener, edge_target(*edge));
}

static void widen(Widener *widener) {
  list_referrers(widener);
  for (Node block = 0; block < widener->typer->graph->block_count; block++)
    if (widener->wanted[block]) want_neighbours(widener, block);
  for (Node node; queue_pop(&widener->queue, &node);) want_neighbours(widener, node);
  queue_clear(&widener->queue);
  vector_clear(&widener->referrers);
}

uint8_t *find_wanted_nodes(const Typer *typer, TypeEffort effort) {
  const Marking *marking = typer->from.marking;
  Node blocks = typer->graph->block_count;
  g_auto(Vector) by_stack = {0};
  size_t stacks = 0;
  StackCensus *census = &typer->typing->census;
  census->blocks = blocks;
  for (Node block = 0; block < blocks; block++) {
    StackId stack = typer_stack(typer, block);
    stacks = MAX(stacks, (size_t)stack + 1);
    uint64_t *bytes = &VECTOR_AT(&by_stack, StackWeight, stack)->bytes[marking->marks[block]];
    census->stacks[marking->marks[block]] += !*bytes;
    *bytes += typer_block(typer, block)->size + UINT64_C(1);
  }
  if (type_effort_covers(effort, census)) return NULL;
  StackWeight *weights = VECTOR_AT(&by_stack, StackWeight, 0);
  for (Mark mark = 0; mark < MARK_NONE; mark++)
    choose_largest(weights, stacks, mark, most_stacks(effort, mark));
  for (StackId stack = 0; effort.stacks && stack < stacks; stack++)
    weights[stack].is_large |= g_hash_table_contains(effort.stacks, GUINT_TO_POINTER(stack));

  uint8_t *wanted = HUGE_ARRAY(uint8_t, (size_t)typer->graph->node_count + 1);
  for (Node block = 0; block < blocks; block++)
    wanted[block] = weights[typer_stack(typer, block)].is_large;
  AUTO_HUGE uint32_t *first = HUGE_ARRAY(uint32_t, (size_t)typer->graph->node_count + 1);
  widen(&(Widener){typer, wanted, .first = first});
  return wanted;
}
