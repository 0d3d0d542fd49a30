#include "leaks/unjoined.h"

#include "base/number_map.h"

typedef struct {
  const Retention *retention;
  const ScanLayout *layout;
  GArray *verdicts;
  GHashTable *ended; /* By handle: one more than the index of its verdict. */
  RootMap *root_map;
} Judge;

static void note_handle(Judge *judge, uint64_t handle, const Root *root) {
  int64_t number = number_map_get(judge->ended, handle);
  if (!number) return;
  StackVerdict *stack = &g_array_index(judge->verdicts, StackVerdict, number - 1);
  stack->verdict = VERDICT_REACHABLE;
  stack->root = *root;
}

/* NULL if nothing in use lies there. */
static const Root *root_of_word(Judge *judge, Pointer pointer) {
  static const Root unknown = {.kind = ROOT_NONE};
  const Retention *retention = judge->retention;
  if (ranges_find(judge->layout->dead_frames, pointer.source, NULL)) return NULL;
  Node block = block_index_find(retention->index, pointer.source);
  if (block == NO_BLOCK) {
    const Root *root = root_map_find(judge->root_map, pointer);
    return root->kind == ROOT_NONE ? NULL : root;
  }
  if (retention_verdict(retention, block) <= VERDICT_INDIRECT) return NULL;
  return retention_root(retention, marking_start(&retention->marking, block).origin) ?: &unknown;
}

/* A descriptor points at itself. */
static void find_handles(Judge *judge, PointerRun run) {
  for (const Pointer *pointer = run.pointers; pointer < run.pointers + run.count; pointer++) {
    if (!number_map_get(judge->ended, pointer->target)) continue;
    const ScanStack *stack = ranges_find(judge->layout->stacks, pointer->source, NULL);
    const Root *root = stack && stack->use != STACK_IN_USE ? NULL : root_of_word(judge, *pointer);
    if (root) note_handle(judge, pointer->target, root);
  }
}

static void spare_those_with_handles(Judge *judge, const Scan *scan) {
  const ProcessState *state = judge->retention->state;
  g_autoptr(RootMap) map = root_map_new(state, judge->layout, judge->retention->index, false);
  judge->root_map = map;
  g_autoptr(ScanPointers) pointers = scan_pointers_new(state->process->image, scan->info);
  for (PointerRun run; scan_pointers_next(pointers, &run);) find_handles(judge, run);
  for (guint i = 0; i < judge->layout->threads->len; i++) {
    const ScanThread *thread = &g_array_index(judge->layout->threads, ScanThread, i);
    for (guint j = 0; j < thread->registers->len; j++)
      note_handle(judge, g_array_index(thread->registers, uint64_t, j),
                  &(Root){.kind = ROOT_REGISTERS, .tid = thread->tid});
  }
}

static bool sees_every_handle(const ScanLayout *layout, const ScanStack *stack) {
  return layout->hindrance == HINDRANCE_NONE && !layout->unread->len &&
         ranges_find(layout->targets, stack->descriptor, NULL);
}

/* The scan has the last word: a join may have returned, and not be recorded yet. */
static void judge_stack(Judge *judge, const Block *block, bool at_end) {
  const ScanLayout *layout = judge->layout;
  const ScanStack *stack = ranges_find(layout->stacks, block->address + block->size - 1, NULL);
  StackVerdict own = {block, block->size, VERDICT_UNCHECKED, {.kind = ROOT_NONE}};
  if (stack ? stack->use == STACK_JOINED : !layout->unknown_stacks) return;
  if (stack) {
    own.resident_bytes = scan_bytes_in_state(layout, stack->range, PAGE_RESIDENT) +
                         scan_bytes_in_state(layout, stack->range, PAGE_SWAPPED);
    own.verdict = at_end || sees_every_handle(layout, stack) ? VERDICT_LOST : VERDICT_POSSIBLE;
    if (block->flags & BLOCK_IGNORED) own.root.kind = ROOT_IGNORED;
    if (stack->use == STACK_IN_USE) own.root = (Root){.kind = ROOT_STACK, .tid = stack->tid};
    if (own.root.kind != ROOT_NONE)
      own.verdict = VERDICT_REACHABLE;
    else if (!at_end)
      number_map_set(judge->ended, stack->descriptor, judge->verdicts->len + 1);
  }
  g_array_append_val(judge->verdicts, own);
}

GArray *judge_stacks(const Retention *retention, const Scan *scan) {
  const ProcessState *state = retention->state;
  GArray *verdicts = g_array_new(false, false, sizeof(StackVerdict));
  if (!state->figures.totals[heap_kind(HEAP_STACKS)].live.blocks) return verdicts;
  g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
  LiveIterator blocks = live_blocks(state->live, LIVE_OWN);
  for (const Block *block; (block = live_next(&blocks));)
    if (block->heap == HEAP_STACKS)
      number_map_set(slots, block->address, live_slot(state->live, block));
  g_autoptr(GArray) stacks = number_map_entries(slots);
  g_autoptr(ScanLayout) layout =
      stacks->len ? scan_layout_read(state->process->image, scan->info) : NULL;
  g_autoptr(GHashTable) ended = g_hash_table_new(NULL, NULL);
  Judge judge = {retention, layout, verdicts, .ended = ended};
  for (guint i = 0; layout && i < stacks->len; i++)
    judge_stack(&judge,
                live_at_slot(state->live, (uint32_t)g_array_index(stacks, NumberEntry, i).number),
                scan->info->trigger == SCAN_AT_EXIT);
  if (layout && g_hash_table_size(ended)) spare_those_with_handles(&judge, scan);
  return verdicts;
}
