#include "leaks/retainer_parts.h"

#include "analysis/classifier.h"
#include "base/error.h"
#include "base/order.h"
#include "index/selection.h"

Amount selected_amount(const Retention *retention, Node node) {
  if (!retention_selects(retention, node)) return (Amount){0};
  return block_amount(retention->state->process, retention_block(retention, node));
}

HolderId holder_above(const Folding *folding, Node block) {
  Mark mark = folding->retention->marking.marks[block];
  if (mark >= MARK_INDIRECT) return HOLDER_LOST;
  return mark == MARK_UNSEEN ? HOLDER_UNSEEN : folding->holder_of[folding->origins[block]] + 1;
}

static HolderId add_holder(Retainers *retainers, Holder holder) {
  g_array_append_val(retainers->holders, holder);
  return retainers->holders->len - 1;
}

static HolderId site_holder(Retainers *retainers, Code *code, Vector *by_stack, StackId stack) {
  if (*VECTOR_AT(by_stack, HolderId, stack)) return *VECTOR_AT(by_stack, HolderId, stack);
  StackId first = code_same_source(code, stack);
  HolderId id = *VECTOR_AT(by_stack, HolderId, first);
  if (!id) id = add_holder(retainers, (Holder){.kind = HOLDER_SITE, .stack = first});
  *VECTOR_AT(by_stack, HolderId, first) = id;
  return *VECTOR_AT(by_stack, HolderId, stack) = id;
}

static HolderId *assign_holders(Retainers *retainers, Code *code, const Retention *retention) {
  for (HolderKind kind = 0; kind < HOLDER_SHARED; kind++)
    add_holder(retainers, (Holder){.kind = kind});
  g_auto(Vector) by_stack = {0};
  HolderId *holder_of = HUGE_ARRAY(HolderId, (size_t)retention->graph.node_count + 1);
  for (Node node = 0; node < retention->graph.node_count; node++) {
    const Root *root = retention_root(retention, node);
    holder_of[node] =
        root ? add_holder(retainers, (Holder){.kind = HOLDER_ROOT, .root = *root})
             : site_holder(retainers, code, &by_stack,
                           state_bin(retention->state, retention_block(retention, node))->stack);
    if (root) add_holder(retainers, (Holder){.kind = HOLDER_SHARED, .root = *root});
    Amount amount = selected_amount(retention, node);
    amount_add(&retainers_holder(retainers, holder_of[node])->own, amount);
    amount_add(&retainers->total, amount);
  }
  return holder_of;
}

static int heavier_category_first(const void *left, const void *right, void *tree) {
  const RetainingCategory *a = left, *b = right;
  return ORDER_OF(b->retained_bytes, a->retained_bytes)
             ?: category_compare(tree, a->category, b->category);
}

static void weigh_categories(Retainers *retainers, Analysis *analysis, const Retention *retention,
                             const Dominators *dominators, const uint64_t *retained) {
  AUTO_HUGE uint32_t *categories = HUGE_ARRAY(uint32_t, (size_t)retention->graph.node_count + 1);
  g_auto(Vector) own = {0};
  for (Node node = 0; node < retention->graph.block_count; node++) {
    categories[node] =
        category_of(analysis, state_bin(retention->state, retention_block(retention, node)));
    *VECTOR_AT(&own, uint64_t, categories[node]) += selected_amount(retention, node).bytes;
  }
  guint count = analysis->categories->all->len;
  AUTO_HUGE uint64_t *totals = HUGE_ARRAY(uint64_t, count);
  dominators_sum_groups(dominators, retained, categories, count, totals);
  for (guint id = NO_CATEGORY + 1; id < count; id++) {
    RetainingCategory category = {(CategoryId)id, *VECTOR_AT(&own, uint64_t, id), totals[id]};
    if (totals[id]) g_array_append_val(retainers->categories, category);
  }
  g_array_sort_with_data(retainers->categories, heavier_category_first, analysis->categories);
}

static void weigh(const Folding *folding, Analysis *analysis, const Dominators *dominators) {
  Retainers *retainers = folding->retainers;
  const Retention *retention = folding->retention;
  AUTO_HUGE uint64_t *retained = HUGE_ARRAY(uint64_t, (size_t)dominators->count + 1);
  for (Node node = 0; node < dominators->count; node++)
    retained[node] = selected_amount(retention, node).bytes;
  dominators_accumulate(dominators, retained);

  g_autofree uint64_t *totals = g_new0(uint64_t, retainers->holders->len);
  dominators_sum_groups(dominators, retained, folding->holder_of, retainers->holders->len, totals);
  for (Node node = 0; node < retention->graph.block_count; node++)
    if (dominators->parents[node] == NO_NODE) totals[holder_above(folding, node)] += retained[node];
  for (HolderId id = 0; id < retainers->holders->len; id++)
    retainers_holder(retainers, id)->retained_bytes = totals[id];
  weigh_categories(retainers, analysis, retention, dominators, retained);
}

/* `places` maps a pair of holders to one more than the index of its edge. */
static void count_edge(Retainers *retainers, GHashTable *places, HolderId source, HolderId target) {
  if (!retainers_holder(retainers, source)->shown || !retainers_holder(retainers, target)->shown)
    return;
  void *pair = GSIZE_TO_POINTER((size_t)source * retainers->holders->len + target);
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, pair));
  if (!place) {
    g_array_append_vals(retainers->edges, &(HolderEdge){source, target, 0}, 1);
    g_hash_table_insert(places, pair, GUINT_TO_POINTER(place = retainers->edges->len));
  }
  g_array_index(retainers->edges, HolderEdge, place - 1).pointers++;
}

static void fold_edges(const Folding *folding) {
  Retainers *retainers = folding->retainers;
  const Retention *retention = folding->retention;
  const HolderId *holder_of = folding->holder_of;
  const PointerGraph *graph = &retention->graph;
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  for (Node node = 0; node < graph->node_count; node++) {
    if (node < graph->block_count && retention->marking.holders[node] == NO_NODE)
      count_edge(retainers, places, holder_above(folding, node), holder_of[node]);
    FOR_EACH_EDGE(edge, graph, node)
      count_edge(retainers, places, holder_of[node], holder_of[edge_target(*edge)]);
  }
}

static void clear_path(void *element) {
  HolderPath *path = element;
  g_array_unref(path->steps);
  holders_clear(&path->holders);
}

static Retainers *retainers_new(Analysis *analysis, const Retention *retention, const Scan *scan,
                                size_t limit) {
  Retainers *retainers = g_new(Retainers, 1);
  *retainers = (Retainers){.process = retention->state->process,
                           .scan_number = scan->number,
                           .at_exit = scan->info->trigger == SCAN_AT_EXIT,
                           .holders = g_array_new(FALSE, FALSE, sizeof(Holder)),
                           .tree = g_array_new(FALSE, FALSE, sizeof(Branch)),
                           .paths = g_array_new(FALSE, FALSE, sizeof(HolderPath)),
                           .edges = g_array_new(FALSE, FALSE, sizeof(HolderEdge)),
                           .categories = g_array_new(FALSE, FALSE, sizeof(RetainingCategory))};
  g_array_set_clear_func(retainers->paths, clear_path);

  Dominators dominators = dominators_find(&retention->marking);
  AUTO_HUGE HolderId *holder_of = assign_holders(retainers, analysis->code, retention);
  AUTO_HUGE uint32_t *distances = HUGE_ARRAY(uint32_t, (size_t)retention->graph.node_count + 1);
  AUTO_HUGE Node *origins = marking_origins(&retention->marking, distances);
  Folding folding = {retainers, retention, limit ? limit : SIZE_MAX, holder_of, origins, distances};
  weigh(&folding, analysis, &dominators);
  retainers_fold_tree(&folding, &dominators);
  dominators_clear(&dominators);
  retainers_trace_paths(&folding);
  fold_edges(&folding);
  if (retainers_holder(retainers, HOLDER_UNSEEN)->retained_bytes)
    warnings_add(analysis->warnings, "In %s, not every holder is known: %s.",
                 process_title(retention->state->process).text, retention->doubt);
  return retainers;
}

void retainers_free(Retainers *retainers) {
  if (!retainers) return;
  g_array_unref(retainers->holders);
  g_array_unref(retainers->tree);
  g_array_unref(retainers->paths);
  g_array_unref(retainers->edges);
  g_array_unref(retainers->categories);
  g_free(retainers);
}

Retainers *retainers_of(Analysis *analysis, const Process *process, const Moment *at,
                        size_t limit) {
  Scan scan = {0};
  for (Point point; next_wanted_scan(analysis, process, at, &scan, &point);) {
    g_autoptr(Retention) retention = retention_new(
        index_seek(analysis, process, point), &scan,
        (RetentionOptions){.name_globals = true, .types = type_effort_for(analysis, limit, limit)});
    if (retention) return retainers_new(analysis, retention, &scan, limit);
  }
  return NULL;
}

typedef struct {
  const Process *process;
  uint64_t bytes;
} Candidate;

static int heavier_candidate_first(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  return ORDER_OF(b->bytes, a->bytes) ?: ORDER_OF(a->process->upid, b->process->upid);
}

Retainers *retainers_find(Analysis *analysis, const Moment *at, size_t limit, GError **error) {
  index_update(analysis, NULL);
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
  for (guint i = 0; i < processes->len; i++) {
    Point point;
    if (!next_wanted_scan(analysis, processes->pdata[i], at, &(Scan){0}, &point)) continue;
    g_autoptr(GArray) rows = index_live(analysis, processes->pdata[i], point);
    g_array_append_val(candidates,
                       ((Candidate){processes->pdata[i], tally_rows_sum(rows).live.bytes}));
  }
  g_array_sort(candidates, heavier_candidate_first);
  for (guint i = 0; i < candidates->len; i++) {
    Retainers *retainers =
        retainers_of(analysis, g_array_index(candidates, Candidate, i).process, at, limit);
    if (retainers) return retainers;
  }
  fail_for_want_of_scan(at, error);
  return NULL;
}
