#include "html/details.h"

#include "accounting/accounting_view.h"
#include "accounting/snapshots.h"
#include "categories/categories.h"
#include "html/profiler.h"
#include "leaks/retainers.h"

enum { HOLDERS = 60, GRAPH_SITES = 60, CATEGORY_SITES = 5, EARLY_GRAPHS = 6 };

static const MomentKind CATEGORY_MOMENTS[] = {MOMENT_PEAK, MOMENT_END};

typedef struct {
  Analysis *analysis;
  GPtrArray *found; /* Retainers * */
} HolderSearch;

static void find_holders(void *state, const Process *process, const Live *live, const Scan *scan) {
  HolderSearch *search = state;
  if (!scan_is_wanted(process, scan, NULL)) return;
  g_autoptr(Retention) retention = retention_new(search->analysis, process, live, scan, true);
  if (retention)
    g_ptr_array_add(search->found, retainers_new(search->analysis, retention, scan, HOLDERS));
}

static void write_retainers(View *view, const GPtrArray *all) {
  json_out_array(&view->json, "retainers");
  for (guint i = 0; i < all->len; i++) {
    const Retainers *retainers = all->pdata[i];
    json_out_object(&view->json, NULL);
    json_out_unsigned(&view->json, "upid", retainers->process->upid);
    retainers_write_json(retainers, view);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

static bool is_at(const MemorySnapshot *snapshot, MomentKind kind) {
  g_autofree char *moment = moment_describe(&(Moment){.kind = kind});
  return g_str_equal(snapshot->moment, moment);
}

/* Of each process: the graphs of its first few marks and scans, and of its peak and its end. */
static void write_snapshots(View *view, const GPtrArray *all) {
  g_autofree unsigned *marks = g_new0(unsigned, view->analysis->processes->len);
  g_autofree unsigned *scans = g_new0(unsigned, view->analysis->processes->len);
  json_out_array(&view->json, "snapshots");
  for (guint i = 0; i < all->len; i++) {
    const MemorySnapshot *snapshot = all->pdata[i];
    unsigned *seen = snapshot->scanned ? scans : marks;
    bool early = seen[snapshot->process->upid]++ < EARLY_GRAPHS;
    if (!early && !is_at(snapshot, MOMENT_PEAK) && !is_at(snapshot, MOMENT_END)) continue;
    json_out_object(&view->json, NULL);
    accounting_write_json(snapshot, view);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

/* Returns a CategoryReport for each process and each of CATEGORY_MOMENTS. */
static GPtrArray *observe_categories(Analysis *analysis, const GPtrArray *chosen,
                                     GArray *observers) {
  GPtrArray *reports = g_ptr_array_new_with_free_func((GDestroyNotify)category_report_free);
  for (guint i = 0; i < chosen->len; i++) {
    const Process *process = chosen->pdata[i];
    for (size_t moment = 0; moment < G_N_ELEMENTS(CATEGORY_MOMENTS); moment++) {
      Moment at = {.kind = CATEGORY_MOMENTS[moment], .upid = process->upid};
      CategoryReport *report = category_report_new(analysis, &at);
      Observer observer = category_report_observer(report);
      observer.only = process;
      g_array_append_val(observers, observer);
      g_ptr_array_add(reports, report);
    }
  }
  return reports;
}

static void write_categories(View *view, const GPtrArray *all) {
  json_out_array(&view->json, "categories");
  for (guint i = 0; i < all->len; i++) {
    CategoryReport *report = all->pdata[i];
    category_report_finish(report, CATEGORY_SITES);
    json_out_object(&view->json, NULL);
    json_out_unsigned(&view->json, "upid", report->at.upid);
    category_report_write_json(report, view);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}

void details_write(View *view, FrameTable *frames, const GPtrArray *chosen, const Leaks *leaks) {
  Analysis *analysis = view->analysis;
  g_autoptr(Profiler) profiler = profiler_new(view, frames, chosen, leaks);
  g_autoptr(MemorySnapshots) snapshots = memory_snapshots_new(analysis, NULL, GRAPH_SITES);
  g_autoptr(GPtrArray) retainers = g_ptr_array_new_with_free_func((GDestroyNotify)retainers_free);
  HolderSearch search = {analysis, retainers};

  Observer shared[2 + PROFILER_OBSERVERS] = {memory_snapshots_observer(snapshots),
                                             {.self = &search, .scan = find_holders}};
  profiler_observe(profiler, shared + 2);
  g_autoptr(GArray) observers = g_array_new(false, false, sizeof(Observer));
  g_array_append_vals(observers, shared, G_N_ELEMENTS(shared));
  g_autoptr(GPtrArray) categories = observe_categories(analysis, chosen, observers);

  json_out_array(&view->json, "profiles");
  replay_some(analysis, chosen, &g_array_index(observers, Observer, 0), observers->len);
  json_out_close(&view->json);
  write_categories(view, categories);
  write_retainers(view, retainers);
  write_snapshots(view, snapshots->all);
}
