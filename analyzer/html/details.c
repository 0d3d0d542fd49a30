#include "html/details.h"

#include "accounting/accounting_view.h"
#include "categories/categories.h"
#include "html/flame_graphs.h"
#include "html/long_scopes.h"
#include "html/timeline.h"

enum {
  FLAME_FRAMES = 16000, /* For each flame graph of the first process. The Nth gets an Nth. */
  SCOPES = 3000,        /* Likewise. */
  PEAK_SITES = 8,
  CATEGORY_SITES = 5,
  EARLY_MOMENTS = 6, /* Of marks, and of snapshots. */
};

static void write_peak_sites(View *view, const Process *process) {
  g_autoptr(GArray) rows =
      index_measure(view->analysis, process, process->figures.now, MEASURE_PEAK);
  g_auto(SiteList) sites = {0};
  tally_rows_fold_threads(rows);
  FOR_EACH_ROW(row, rows) site_list_add_amount(&sites, process, &row->bin, row->counts.live);
  site_list_rank(&sites, view->analysis->code, PEAK_SITES);
  view_json_sites(view, "peak_sites", &sites);
}

static void write_categories_at(View *view, const MemoryMoment *moment) {
  JsonOut *out = &view->json;
  g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(Arrival));
  g_autoptr(GPtrArray) processes = g_ptr_array_new();
  g_array_append_val(arrivals, ((Arrival){moment->process, moment->point}));
  g_ptr_array_add(processes, (void *)moment->process);
  g_autoptr(MemorySnapshot) snapshot = memory_snapshot_take(view->analysis, moment, 1);
  g_autoptr(CategoryReport) report =
      category_report_new(view->analysis, &moment->moment, arrivals, processes, CATEGORY_SITES);
  json_out_object(out, NULL);
  page_moment_write_name(&moment->moment, out);
  category_report_write_json(report, view);
  json_out_object(out, "graph");
  accounting_write_json(snapshot, view);
  json_out_close(out);
  json_out_close(out);
}

/* At the peak, the end, and the first few snapshots and new marks. */
static void write_categories(View *view, const Process *process) {
  g_autoptr(GArray) moments = memory_moments(view->analysis, process, NULL);
  unsigned seen[MOMENT_POSITION] = {0};
  json_out_array(&view->json, "categories");
  FOR_EACH_MEMORY_MOMENT(moment, moments) {
    bool is_repeated = moment->moment.kind == MOMENT_MARK && moment->moment.value > 1;
    if (!is_repeated && seen[moment->moment.kind]++ < EARLY_MOMENTS)
      write_categories_at(view, moment);
  }
  json_out_close(&view->json);
}

/* `rank` is from 1. The categories come first, as they leave checkpoints for the moments. */
static void write_process(View *view, FrameTable *frames, const Process *process, unsigned rank,
                          const Leaks *leaks) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "upid", process->upid);

  write_categories(view, process);
  write_peak_sites(view, process);
  g_auto(PageMoments) moments = page_moments_find(view->analysis, process);
  timeline_write(view->analysis, &moments, out);
  flame_graphs_write(&moments, leaks, FLAME_FRAMES / rank, frames, out);
  long_scopes_write(view->analysis, process, SCOPES / rank, out);
  json_out_close(out);
}

void details_write(View *view, FrameTable *frames, const GPtrArray *chosen, const Leaks *leaks) {
  g_autoptr(GPtrArray) in_order = analysis_selected(view->analysis);
  json_out_array(&view->json, "details");
  for (guint i = 0, place = 0; i < in_order->len; i++)
    if (g_ptr_array_find((GPtrArray *)chosen, in_order->pdata[i], &place))
      write_process(view, frames, in_order->pdata[i], place + 1, leaks);
  json_out_close(&view->json);
}
