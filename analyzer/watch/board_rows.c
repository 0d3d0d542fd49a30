#include "watch/board_rows.h"

#include "analysis/classifier.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/text.h"
#include "code/authors.h"

#define RECENT_TIME (10 * NS_PER_SECOND)

static void figures_add(RowFigures *sum, RowFigures figures) {
  amount_add(&sum->live, figures.live);
  sum->recent_bytes += figures.recent_bytes;
  sum->grown_bytes += figures.grown_bytes;
  sum->bytes_per_second += figures.bytes_per_second;
}

static uint64_t weight_of(RowFigures figures, ListOrder order) {
  if (order == BY_GROWTH) return MAX(figures.grown_bytes, (uint64_t)MAX(figures.recent_bytes, 0));
  return order == BY_BLOCKS ? figures.live.blocks : figures.live.bytes;
}

static RowFigures figures_of_growth(const Growth *growth, const Site *site) {
  return (RowFigures){.grown_bytes = site->amount.bytes,
                      .bytes_per_second = growth_detail(growth, site).bytes_per_second};
}

/* Takes over `name`. */
static BoardRow *add_row(Board *board, char *name, RowFigures figures, uint64_t key) {
  BoardRow *row = g_rc_box_new(BoardRow);
  *row = (BoardRow){name, figures, key, NULL};
  g_ptr_array_add(board->rows, row);
  return row;
}

/* ---- Rows by id ------------------------------------------------------------------------------ */

typedef struct {
  uint32_t id; /* A CategoryId or a Upid. */
  RowFigures figures;
  uint64_t weight;
  bool is_past;
} Sum;

static int heaviest_first(const void *left, const void *right) {
  const Sum *a = left, *b = right;
  return ORDER_OF(a->is_past, b->is_past) ?: ORDER_OF(b->weight, a->weight) ?: ORDER_OF(a->id, b->id);
}

/* Returns how many of them the board has room for. */
static size_t rank_sums(const Board *board, GArray *sums) {
  g_array_sort(sums, heaviest_first);
  return MIN(sums->len, board->query.rows);
}

static Sum sum_of_process(const Board *board, const Outlook *outlook, const Process *process) {
  const Growth *growth = outlook->overview->growth;
  Sum sum = {process->upid,
             {.live = index_totals(outlook->view->analysis, process).live},
             .is_past = !process_is_running(process)};
  for (size_t i = 0; i < growth->sites.count; i++)
    if (growth->sites.sites[i].process == process)
      figures_add(&sum.figures, figures_of_growth(growth, &growth->sites.sites[i]));
  sum.weight = weight_of(sum.figures, board->query.order);
  sum.figures.recent_bytes = (int64_t)process->figures.rss.resident_bytes;
  return sum;
}

void board_list_processes(Board *board, const Outlook *outlook) {
  const Analysis *analysis = outlook->view->analysis;
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  g_autoptr(GArray) sums = g_array_new(false, false, sizeof(Sum));
  for (guint i = 0; i < processes->len; i++) {
    Sum sum = sum_of_process(board, outlook, processes->pdata[i]);
    g_array_append_val(sums, sum);
  }
  size_t count = rank_sums(board, sums);
  for (const Sum *sum = (void *)sums->data; count--; sum++) {
    const Process *process = analysis_process(analysis, sum->id);
    add_row(
        board,
        g_strdup_printf("%u%s %s", process->pid, sum->is_past ? " (ended)" : "", process->command),
        sum->figures, process->image->header.image_id);
  }
}

/* ---- What one process holds ------------------------------------------------------------------ */

typedef struct {
  Bin bin;
  RowFigures figures;
} Stock;

/* By group. A window is not split, so they may cover more than RECENT_TIME. */
static Vector recent_changes(Board *board, Analysis *analysis, const Process *process) {
  g_autoptr(Windows) windows = index_windows(analysis, process, process->figures.now);
  uint64_t since = board->end_time - MIN(RECENT_TIME, board->end_time - board->start_time);
  Vector changes = {0};
  uint64_t start = since;
  for (size_t i = windows_count(windows); i-- > 0 && windows_at(windows, i)->end.time > since;) {
    FOR_EACH_CHANGE(change, windows, i)
      *VECTOR_AT(&changes, int64_t, change->group) += (int64_t)change->net.bytes;
    start = i ? windows_at(windows, i - 1)->end.time : board->start_time;
  }
  board->recent_time = board->end_time - start;
  return changes;
}

/* `growth` judges heaps that the filter leaves out too, so it may know of more that is live. */
static void add_growing(GArray *stocks, const Outlook *outlook, const Process *process) {
  Analysis *analysis = outlook->view->analysis;
  const Growth *growth = outlook->overview->growth;
  g_autoptr(GArray) bins = growth->sites.count ? index_bare_bins(analysis, process) : NULL;
  for (const Site *site = growth->sites.sites; site < growth->sites.sites + growth->sites.count;
       site++) {
    if (site->process != process) continue;
    Stock stock = {g_array_index(bins, Bin, site->parts->order - process->figures.first_bin),
                   figures_of_growth(growth, site)};
    stock.bin.stack = site->stack;
    if (!filter_selects_heap(analysis->filter, site->heap))
      stock.figures.live.bytes = growth_detail(growth, site).live_bytes;
    g_array_append_val(stocks, stock);
  }
}

static GArray *stocks_of(Board *board, const Outlook *outlook, const Process *process) {
  Analysis *analysis = outlook->view->analysis;
  GArray *stocks = g_array_new(false, false, sizeof(Stock));
  g_auto(Vector) changes = recent_changes(board, analysis, process);
  g_autoptr(GArray) rows = index_tally(analysis, process, process->figures.now);
  FOR_EACH_ROW(row, rows) {
    int64_t *change = VECTOR_AT(&changes, int64_t, row->bin.group);
    Stock stock = {row->bin, {row->counts.live, .recent_bytes = *change}};
    *change = 0; /* The group's other threads do not get it again. */
    if (stock.figures.live.blocks || stock.figures.recent_bytes) g_array_append_val(stocks, stock);
  }
  add_growing(stocks, outlook, process);
  return stocks;
}

/* Ids may differ from one look to the next, and paths do not. */
static uint64_t key_of_category(const Analysis *analysis, CategoryId id) {
  return hash_text(0, category_at(analysis->categories, id)->path) | 1;
}

static void list_categories(Board *board, Analysis *analysis, const GArray *stocks) {
  g_auto(Vector) by_id = {0};
  for (guint i = 0; i < stocks->len; i++) {
    const Stock *stock = &g_array_index(stocks, Stock, i);
    figures_add(VECTOR_AT(&by_id, RowFigures, category_of(analysis, &stock->bin)), stock->figures);
  }
  g_autoptr(GArray) sums = g_array_new(false, false, sizeof(Sum));
  for (uint32_t id = 1; id < analysis->categories->all->len; id++) {
    Sum sum = {id, .figures = *VECTOR_AT(&by_id, RowFigures, id)};
    sum.weight = weight_of(sum.figures, board->query.order);
    if (sum.weight) g_array_append_val(sums, sum);
  }
  size_t count = rank_sums(board, sums);
  for (const Sum *sum = (void *)sums->data; count--; sum++)
    add_row(board, text_safe(category_at(analysis->categories, sum->id)->path), sum->figures,
            key_of_category(analysis, sum->id));
}

static void clear_call(void *data) {
  g_free(((BoardCall *)data)->name);
  g_free(((BoardCall *)data)->place);
}

static GArray *calls_of(Code *code, StackId stack) {
  GArray *calls = g_array_new(false, false, sizeof(BoardCall));
  g_array_set_clear_func(calls, clear_call);
  FOR_EACH_CALL(call, code, stack) {
    g_autofree char *name = view_call_name(call), *place = view_call_place(call);
    BoardCall shown = {text_safe(name), text_safe(place), call_author(call) == BY_RUNTIME};
    g_array_append_val(calls, shown);
  }
  return calls;
}

static void add_site(Board *board, View *view, const Site *site, const GArray *stocks) {
  RowFigures figures = {0};
  for (size_t i = 0; i < site->part_count; i++)
    figures_add(&figures, g_array_index(stocks, Stock, site->parts[i].row).figures);
  if (!weight_of(figures, board->query.order)) return;
  g_autofree char *heap = text_safe(analysis_heap(view->analysis, site->heap)->name);
  g_autofree char *line = view_stack_line(view, site->stack, board_name_columns(board));
  char *name = whole_heap(site->heap) == HEAP_MALLOC ? g_steal_pointer(&line)
                                                     : g_strdup_printf("[%s] %s", heap, line);
  add_row(board, name, figures, 0)->calls = calls_of(view->analysis->code, site->stack);
}

static void list_sites(Board *board, View *view, const Process *process, const GArray *stocks) {
  Analysis *analysis = view->analysis;
  uint64_t category = board->query.category;
  g_auto(SiteList) sites = {0};
  for (guint i = 0; i < stocks->len; i++) {
    const Stock *stock = &g_array_index(stocks, Stock, i);
    if (category && key_of_category(analysis, category_of(analysis, &stock->bin)) != category)
      continue;
    site_list_add(&sites,
                  (SitePart){process, stock->bin.stack, stock->bin.heap, stock->figures.live,
                             weight_of(stock->figures, board->query.order), i, stock->bin.group,
                             stock->bin.heap});
  }
  site_list_rank(&sites, analysis->code, board->query.rows);
  for (size_t i = 0; i < sites.count; i++) add_site(board, view, &sites.sites[i], stocks);
}

void board_list_stocks(Board *board, const Outlook *outlook, const Process *process) {
  g_autoptr(GArray) stocks = stocks_of(board, outlook, process);
  if (board->query.list == LIST_CATEGORIES)
    list_categories(board, outlook->view->analysis, stocks);
  else
    list_sites(board, outlook->view, process, stocks);
}
