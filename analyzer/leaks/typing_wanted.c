/* Types are read from all over a large program's debug information. So a report that shows only the
 * largest sites looks only into those, and into the blocks that lead to them. */
#include "leaks/typing_parts.h"

#include "base/hash.h"
#include "base/radix_sort.h"

enum { UNDER_HEAD = 2 }; /* In `wanted`. */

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

/* False if that is all of them. */
static bool choose_largest(StackWeight *weights, size_t stacks, Mark mark, uint32_t most) {
  g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Keyed));
  for (StackId stack = 0; stack < stacks; stack++)
    if (weights[stack].bytes[mark])
      g_array_append_val(ranked, ((Keyed){~weights[stack].bytes[mark], stack}));
  radix_sort((Keyed *)(void *)ranked->data, ranked->len);
  for (guint i = 0; i < MIN(ranked->len, most); i++)
    weights[g_array_index(ranked, Keyed, i).value].is_large = true;
  return ranked->len > most;
}

/* A cycle is known only from all that its head holds. */
static void want_what_heads_hold(const Typer *typer, uint8_t *wanted) {
  const Marking *marking = typer->from.marking;
  Queue queue = {0};
  for (Node head = 0; head < typer->graph->block_count; head++) {
    if (marking->marks[head] == MARK_LOST && wanted[head]) queue_push(&queue, head);
    for (Node node; queue_pop(&queue, &node);) {
      FOR_EACH_EDGE(edge, typer->graph, node) {
        Node target = edge_target(*edge);
        if (marking->holders[target] != node || wanted[target] == UNDER_HEAD) continue;
        wanted[target] = UNDER_HEAD;
        queue_push(&queue, target);
      }
    }
  }
  queue_clear(&queue);
}

/* The nodes of one list or tree come from several stacks, and the way to each leads through others.
 */
static void want_fellow_nodes(const Typer *typer, uint8_t *wanted) {
  Queue queue = {0};
  for (Node block = 0; block < typer->graph->block_count; block++) {
    if (wanted[block]) queue_push(&queue, block);
    for (Node node; queue_pop(&queue, &node);)
      FOR_EACH_EDGE(edge, typer->graph, node) {
        Node target = edge_target(*edge);
        if (wanted[target] || typer_block(typer, target)->size != typer_block(typer, node)->size)
          continue;
        wanted[target] = true;
        queue_push(&queue, target);
      }
  }
  queue_clear(&queue);
}

uint8_t *find_wanted_nodes(const Typer *typer, TypeEffort effort) {
  if (effort.others == UINT32_MAX) return NULL;
  const Marking *marking = typer->from.marking;
  Node blocks = typer->graph->block_count;
  g_auto(Vector) by_stack = {0};
  size_t stacks = 0;
  for (Node block = 0; block < blocks; block++) {
    StackId stack = typer_stack(typer, block);
    stacks = MAX(stacks, (size_t)stack + 1);
    VECTOR_AT(&by_stack, StackWeight, stack)->bytes[marking->marks[block]] +=
        typer_block(typer, block)->size + UINT64_C(1);
  }
  StackWeight *weights = VECTOR_AT(&by_stack, StackWeight, 0);
  bool leaves_out = false;
  for (Mark mark = 0; mark < MARK_NONE; mark++)
    leaves_out |=
        choose_largest(weights, stacks, mark, mark == MARK_LOST ? effort.lost : effort.others);
  if (!leaves_out) return NULL;
  for (StackId stack = 0; effort.stacks && stack < stacks; stack++)
    weights[stack].is_large |= g_hash_table_contains(effort.stacks, GUINT_TO_POINTER(stack));

  uint8_t *wanted = HUGE_ARRAY(uint8_t, (size_t)typer->graph->node_count + 1);
  for (Node block = 0; block < blocks; block++)
    wanted[block] = weights[typer_stack(typer, block)].is_large;
  want_fellow_nodes(typer, wanted);
  for (Node block = 0; block < blocks; block++)
    for (Node node = wanted[block] ? marking->holders[block] : NO_NODE;
         node != NO_NODE && !wanted[node]; node = marking->holders[node])
      wanted[node] = true;
  want_what_heads_hold(typer, wanted);
  return wanted;
}
