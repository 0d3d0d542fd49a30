#include "leaks/retention.h"

#include "base/error.h"
#include "base/memory.h"
#include "index/index.h"
#include "leaks/doubts.h"
#include "leaks/root_ranks.h"

const char *verdict_name(Verdict verdict) {
  static const char *const names[] = {"lost", "indirect", "possible", "unchecked", "reachable"};
  return names[verdict];
}

static uint64_t birth_of(const void *retention, Node node) {
  return retention_block(retention, node)->event;
}

/* By age, so that a cycle's head does not depend on addresses. What an ancestor lost is its own to
 * report, and heads nothing here. */
static void lose_the_rest(Retention *retention) {
  Marking *marking = &retention->marking;
  for (Node node = 0; node < retention->graph.block_count; node++)
    if (marking->marks[node] == MARK_NONE &&
        live_is_inherited(retention->state->live, retention_block(retention, node)))
      marking_set_aside(marking, node);
  marking_lose(marking, birth_of, retention);
}

/* The blocks that a pointer from before the fork can be meant for. One in the place of an inherited
 * block is among them: that is what realloc leaves when it need not move. */
static bool *find_old_blocks(const Live *live, const BlockIndex *index) {
  bool *old = HUGE_ARRAY(bool, (size_t)index->count + 1);
  for (uint32_t i = 0; i < index->count; i++)
    old[i] = live_is_inherited(live, block_index_at(index, i)) ||
             block_was_found(block_index_at(index, i));
  const Block *gone = NULL;
  for (size_t i = 0; (gone = live_released_inherited(live, i)); i++) {
    uint32_t place = block_index_find(index, gone->address);
    if (place != NO_BLOCK && block_index_start(index, place) == gone->address) old[place] = true;
  }
  return old;
}

static bool build(Retention *retention, const ScanLayout *layout, const Scan *scan,
                  RetentionOptions options) {
  const ProcessState *state = retention->state;
  BlockIndex *index = retention->index = block_index_new(retention->state->live);
  g_autoptr(RootMap) root_map = root_map_new(state, layout, index, options.name_globals);
  AUTO_HUGE bool *traced =
      doubts_need_traces(layout) ? HUGE_ARRAY(bool, (size_t)index->count + 1) : NULL;
  AUTO_HUGE bool *maybe_held =
      why_glibc_is_unknown(state, layout) ? HUGE_ARRAY(bool, (size_t)index->count + 1) : NULL;
  AUTO_HUGE bool *old = layout->inherited->len ? find_old_blocks(state->live, index) : NULL;
  g_auto(Classes) classes = classes_find(layout, index);
  bool has_types = !type_effort_is_none(options.types);
  g_auto(EdgePlaces) places = {0};
  Linking linking = {state,
                     layout,
                     index,
                     root_map,
                     .traced = traced,
                     .predates_fork = old,
                     .maybe_held = maybe_held,
                     .classes = &classes,
                     .places = has_types ? &places : NULL};
  block_index_speed_up(index);
  bool linked = link_blocks(&linking, scan->info);
  retention->graph = linking.graph;
  retention->roots = linking.roots;
  retention->offsets = linking.offsets;
  if (!linked) return false;

  block_index_shrink(index);
  AUTO_HUGE uint8_t *ranks = options.name_globals ? rank_roots(retention) : NULL;
  retention->marking =
      marking_from_roots(&retention->graph, ranks, options.skips_paths && !has_types);
  retention->doubt = cast_doubts(&linking, &retention->marking);
  lose_the_rest(retention);
  if (!has_types) return true;

  AUTO_HUGE Node *entries = marking_entries(&retention->marking);
  TypeSources sources = {state,    index,   &retention->marking, entries, &places, retention->roots,
                         root_map, &classes};
  retention->typing = typing_new(&sources, options.types);
  if (options.skips_paths) marking_skip_paths(&retention->marking, entries);
  return true;
}

Retention *retention_new(const ProcessState *state, const Scan *scan, RetentionOptions options) {
  MEMORY_IS_FOR("following the pointers of a scan");
  const Process *process = state->process;
  g_autoptr(ScanLayout) layout = scan_layout_read(process->image, scan->info);
  Retention *retention = g_new(Retention, 1);
  *retention = (Retention){state, .blind = why_blocks_are_missing(state) != NULL};
  if (!layout || !build(retention, layout, scan, options)) {
    warnings_add(state->analysis->warnings,
                 "Scan %u of %s is cut short or damaged, and was not used.", scan->number,
                 process_title(process).text);
    retention_free(retention);
    return NULL;
  }
  return retention;
}

void retention_free(Retention *retention) {
  g_clear_pointer(&retention->typing, typing_free);
  marking_clear(&retention->marking);
  pointer_graph_clear(&retention->graph);
  block_index_free(retention->index);
  if (retention->roots) g_array_unref(retention->roots);
  if (retention->offsets) g_hash_table_unref(retention->offsets);
  g_free(retention);
}

bool retention_has_offsets(const Retention *retention, Node origin) {
  const Root *root = retention_root(retention, origin);
  return root && root->kind == ROOT_GLOBAL &&
         edges_end(&retention->graph, origin) - edges_begin(&retention->graph, origin) <=
             MOST_FIELDS;
}

static uint32_t offset_of_start(const Retention *retention, PathStart start) {
  if (!retention_has_offsets(retention, start.origin)) return 0;
  Node root = start.origin - retention->graph.block_count;
  return GPOINTER_TO_UINT(g_hash_table_lookup(retention->offsets, offset_key(root, start.entry)));
}

Root retention_holder(const Retention *retention, PathStart start, Node block) {
  Root root = *retention_root(retention, start.origin);
  const Typing *typing = retention->typing;
  const char *path = typing ? typing_note(typing, block) : NULL;
  if (!path || !typing->root_types[start.origin - retention->graph.block_count])
    root.offset = offset_of_start(retention, start);
  if (path && *path) root.path = path;
  return root;
}

bool scan_is_wanted(const Process *process, const Scan *scan, const Moment *at) {
  if (at && at->kind == MOMENT_SNAPSHOT) return scan->number == at->value;
  if (at && at->kind != MOMENT_END) return false;
  if (scan->info->trigger == SCAN_AT_EXIT || scan->info->trigger == SCAN_AT_PYTHON_END) return true;
  if (scan->info->trigger == SCAN_FINAL_CHECK) return !at;
  return !at && scan->last && process->image->end.how != ENDING_EXIT;
}

bool next_wanted_scan(const Analysis *analysis, const Process *process, const Moment *at,
                      Scan *scan, Point *point) {
  while (scan->number < process->image->scans->len) {
    *scan = process_scan(process, scan->number + 1);
    if (scan_is_wanted(process, scan, at) &&
        index_scan_point(analysis, process, scan->number, point))
      return true;
  }
  return false;
}

bool fail_for_want_of_scan(const Moment *at, GError **error) {
  g_autofree char *moment = moment_describe(at ? at : &(Moment){.kind = MOMENT_END});
  return fail(error,
              "there is no whole scan at %s. A process is scanned when it exits, and by "
              "`heapledger snapshot PID`; choose a snapshot with --at snapshot:N",
              moment);
}
