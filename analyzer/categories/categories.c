#include "categories/categories.h"

#include "analysis/classifier.h"

#include <string.h>

typedef struct {
  uint64_t bytes, peak_bytes;
  bool used;
} DeepGauge;

typedef struct {
  CategoryReport *report;
  Vector gauges; /* DeepGauge, by CategoryId */
} ProcessGauges;

static void row_free(void *data) {
  CategoryRow *row = data;
  if (!row) return;
  site_list_clear(&row->sites);
  g_ptr_array_unref(row->children);
  g_free(row);
}

CategoryReport *category_report_new(Analysis *analysis, const Moment *at) {
  CategoryReport *report = g_new(CategoryReport, 1);
  *report = (CategoryReport){.analysis = analysis,
                             .at = *at,
                             .roots = g_ptr_array_new(),
                             .rows = g_ptr_array_new(),
                             .by_id = g_ptr_array_new_with_free_func(row_free)};
  return report;
}

void category_report_free(CategoryReport *report) {
  g_ptr_array_unref(report->roots);
  g_ptr_array_unref(report->rows);
  g_ptr_array_unref(report->by_id);
  g_free(report);
}

static CategoryRow *row_of(CategoryReport *report, CategoryId id) {
  if (id >= report->by_id->len) g_ptr_array_set_size(report->by_id, id + 1);
  if (!report->by_id->pdata[id]) {
    CategoryRow row = {.category = category_at(report->analysis->categories, id),
                       .children = g_ptr_array_new()};
    report->by_id->pdata[id] = g_memdup2(&row, sizeof row);
  }
  return report->by_id->pdata[id];
}

/* ---- Each category's own peak ---------------------------------------------------------------- */

static void *on_begin(void *self, const Process *process G_GNUC_UNUSED,
                      const Live *live G_GNUC_UNUSED) {
  ProcessGauges *gauges = g_new0(ProcessGauges, 1);
  gauges->report = self;
  return gauges;
}

/* `bytes` wraps around for a fall. */
static void move_gauges(ProcessGauges *gauges, const Block *block, uint64_t bytes) {
  Analysis *analysis = gauges->report->analysis;
  for (CategoryId id = categories_of(analysis, block); id != NO_CATEGORY;
       id = category_at(analysis->categories, id)->parent) {
    DeepGauge *gauge = VECTOR_AT(&gauges->gauges, DeepGauge, id);
    gauge->bytes += bytes;
    gauge->peak_bytes = MAX(gauge->peak_bytes, gauge->bytes);
    gauge->used = true;
  }
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  move_gauges(state, block, block_amount(process, block).bytes);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release G_GNUC_UNUSED) {
  move_gauges(state, block, -block_amount(process, block).bytes);
}

static void on_end(void *state, const Process *process G_GNUC_UNUSED,
                   const Live *live G_GNUC_UNUSED) {
  ProcessGauges *gauges = state;
  for (size_t id = 0; id < gauges->gauges.capacity; id++) {
    const DeepGauge *gauge = VECTOR_AT(&gauges->gauges, DeepGauge, id);
    if (gauge->used) row_of(gauges->report, id)->peak_bytes += gauge->peak_bytes;
  }
  vector_clear(&gauges->gauges);
  g_free(gauges);
}

/* ---- The heap at the moment ------------------------------------------------------------------ */

/* What one stack holds in one category. Scopes and thread rules give a stack several. */
typedef struct {
  gint64 key; /* First, for g_int64_equal. */
  CategoryId category;
  StackId stack;
  Amount amount;
} Holding;

static Holding *holding_of(GHashTable *index, GPtrArray *holdings, CategoryId category,
                           StackId stack) {
  Holding wanted = {.key = (gint64)stack * (MAX_CATEGORIES + 2) + category, category, stack};
  Holding *holding = g_hash_table_lookup(index, &wanted);
  if (holding) return holding;
  holding = g_memdup2(&wanted, sizeof wanted);
  g_hash_table_add(index, holding);
  g_ptr_array_add(holdings, holding);
  return holding;
}

static void on_moment(void *state, const Process *process, const Live *live,
                      size_t moment G_GNUC_UNUSED) {
  CategoryReport *report = ((ProcessGauges *)state)->report;
  g_autoptr(GPtrArray) holdings = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) index = g_hash_table_new(g_int64_hash, g_int64_equal);
  LiveIterator blocks = live_blocks(live, LIVE_SELECTED);
  for (const Block *block; (block = live_next(&blocks));) {
    CategoryId category = categories_of(report->analysis, block);
    Holding *holding = holding_of(index, holdings, category, block->stack);
    amount_add(&holding->amount, block_amount(process, block));
  }
  for (guint i = 0; i < holdings->len; i++) {
    const Holding *holding = holdings->pdata[i];
    CategoryRow *row = row_of(report, holding->category);
    amount_add(&row->shallow, holding->amount);
    site_list_add_amount(&row->sites, process, holding->stack, holding->amount);
  }
  report->processes++;
}

Observer category_report_observer(CategoryReport *report) {
  return (Observer){.self = report,
                    .begin = on_begin,
                    .end = on_end,
                    .allocate = on_allocate,
                    .release = on_release,
                    .moments = &report->at,
                    .moment_count = 1,
                    .moment = on_moment};
}

/* ---- The tree -------------------------------------------------------------------------------- */

static int largest_first(const void *left, const void *right) {
  const CategoryRow *a = *(CategoryRow *const *)left;
  const CategoryRow *b = *(CategoryRow *const *)right;
  if (a->deep.bytes != b->deep.bytes) return a->deep.bytes > b->deep.bytes ? -1 : 1;
  if (a->peak_bytes != b->peak_bytes) return a->peak_bytes > b->peak_bytes ? -1 : 1;
  return strcmp(a->category->path, b->category->path);
}

/* The recursion is at most MAX_CATEGORY_DEPTH deep. */
static void list_in_order(CategoryReport *report, GPtrArray *siblings) {
  g_ptr_array_sort(siblings, largest_first);
  for (guint i = 0; i < siblings->len; i++) {
    CategoryRow *row = siblings->pdata[i];
    g_ptr_array_add(report->rows, row);
    list_in_order(report, row->children);
  }
}

void category_report_finish(CategoryReport *report, size_t limit) {
  /* A parent has a lower id than its children, so it is whole when its turn comes. */
  for (guint id = report->by_id->len; id-- > 0;) {
    CategoryRow *row = report->by_id->pdata[id];
    if (!row) continue;
    amount_add(&row->deep, row->shallow);
    site_list_rank(&row->sites, report->analysis->code, limit);
    CategoryRow *parent = row->category->parent ? row_of(report, row->category->parent) : NULL;
    amount_add(parent ? &parent->deep : &report->total, row->deep);
    g_ptr_array_add(parent ? parent->children : report->roots, row);
  }
  list_in_order(report, report->roots);
}
