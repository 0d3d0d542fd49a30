#include "summary/summary.h"

enum { NOTABLE_MAPPED_BYTES = 1 << 20, NOTABLE_SHARE = 4, MAPPING_SITES = 3 };

bool summary_mappings_matter(const Process *process) {
  uint64_t mapped = process->figures.totals[ON_MMAP].peak.amount.bytes;
  return mapped >= NOTABLE_MAPPED_BYTES &&
         mapped >= process->figures.peak_resident_bytes / NOTABLE_SHARE;
}

Totals *summary_totals(Analysis *analysis, const GPtrArray *processes) {
  g_autofree Totals *by_upid = g_new(Totals, analysis->processes->len);
  g_autoptr(GPtrArray) in_order = analysis_selected(analysis);
  for (guint i = 0; i < in_order->len; i++) {
    const Process *process = in_order->pdata[i];
    by_upid[process->upid] = index_totals(analysis, process);
  }
  Totals *totals = g_new(Totals, processes->len);
  for (guint i = 0; i < processes->len; i++)
    totals[i] = by_upid[((const Process *)processes->pdata[i])->upid];
  return totals;
}

/* Takes over `rows`. */
static void rank_live(SiteList *sites, Analysis *analysis, const Process *process, GArray *rows,
                      size_t limit) {
  tally_rows_fold_threads(rows);
  FOR_EACH_ROW(row, rows) site_list_add_amount(sites, process, &row->bin, row->counts.live);
  g_array_unref(rows);
  site_list_rank(sites, analysis->code, limit);
}

Summary *summary_new(View *view, size_t limit) {
  Analysis *analysis = view->analysis;
  Summary *summary = g_new(Summary, 1);
  *summary = (Summary){analysis, limit,
                       .overview = overview_new(
                           view, &(LeakOptions){.limit = 1, .only_leaks = !analysis->only_scanned},
                           &(GrowthOptions){.limit = 1, .only_roots = true}, NULL)};
  summary->processes = analysis_ranked(analysis);
  summary->totals = summary_totals(analysis, summary->processes);
  const Process *largest = summary_largest(summary);
  rank_live(&summary->heap, analysis, largest,
            index_measure(analysis, largest, largest->figures.now, MEASURE_PEAK), limit);
  if (summary_mappings_matter(largest) && filter_is_default(analysis->filter))
    rank_live(&summary->mappings, analysis, largest, index_heap_peak(analysis, largest, ON_MMAP),
              MAPPING_SITES);
  summary->custodians = custody_rank(
      analysis->only_scanned ? &summary->overview->leaks->custody : &(Custody){0}, analysis);
  overview_prepare_next(summary->overview);
  return summary;
}

void summary_free(Summary *summary) {
  site_list_clear(&summary->heap);
  site_list_clear(&summary->mappings);
  g_ptr_array_unref(summary->processes);
  g_ptr_array_unref(summary->custodians);
  g_free(summary->totals);
  overview_free(summary->overview);
  g_free(summary);
}

static void write_totals(JsonOut *out, const Analysis *analysis, const Totals *totals) {
  json_out_unsigned(out, "allocations", totals->allocated.blocks);
  json_out_unsigned(out, "frees", totals->frees);
  json_out_unsigned(out, "temporary_allocations", totals->temporary);
  json_out_unsigned(out, "allocated_bytes", totals->allocated.bytes);
  json_out_unsigned(out, "peak_bytes", totals->peak.amount.bytes);
  json_out_unsigned(out, "peak_blocks", totals->peak.amount.blocks);
  json_out_unsigned(out, "peak_ns", analysis_elapsed(analysis, totals->peak.point.time));
  json_out_unsigned(out, "live_bytes", totals->live.bytes);
  json_out_unsigned(out, "live_blocks", totals->live.blocks);
}

static void write_identity(JsonOut *out, const Process *process) {
  static const char *const origins[] = {"root", "fork", "exec", "spawn"};
  static const char *const endings[] = {"exit",    "exec",    "stopped",  "untraced", "sudden",
                                        "running", "unknown", "detached", "scanned"};
  const ImageEnd *end = &process->image->end;
  json_out_unsigned(out, "pid", process->pid);
  json_out_unsigned(out, "upid", process->upid);
  json_out_unsigned(out, "parent_pid", process->image->header.parent_pid);
  json_out_value(out, "parent_upid", process->parent ? json_integer(process->parent->upid) : NULL);
  json_out_string(out, "origin", origins[process->origin]);
  json_out_string(out, "name", process->name);
  json_out_string(out, "command", process->command);
  json_out_string(out, "ending", endings[end->how]);
  json_out_value(out, "exit_status", end->how == ENDING_EXIT ? json_integer(end->status) : NULL);
}

/* Blocks that a scan found belong to a thread with no tid, which is none of the program's. */
static guint count_threads(const Analysis *analysis, const Process *process) {
  guint count = process->threads->len;
  for (guint i = 0; i < process->threads->len && process_joined_late(process); i++)
    count -= !analysis_thread(analysis, g_array_index(process->threads, Utid, i))->tid;
  return count;
}

static void write_process(JsonOut *out, const Analysis *analysis, const Process *process,
                          const Totals *totals) {
  json_out_object(out, NULL);
  write_identity(out, process);
  json_out_bool(out, "complete", process_complete(process));
  json_out_unsigned(out, "start_ns", analysis_elapsed(analysis, process->image->header.start_time));
  json_out_unsigned(out, "end_ns", analysis_elapsed(analysis, process->figures.now.time));
  json_out_unsigned(out, "detail_from_ns", analysis_detail_from(analysis, process));
  json_out_unsigned(out, "threads", count_threads(analysis, process));
  json_out_unsigned(out, "peak_resident_bytes", process->figures.peak_resident_bytes);
  write_totals(out, analysis, totals);
  json_out_unsigned(out, "unmatched_frees", process->figures.stats[STAT_UNMATCHED_FREES]);
  json_out_unsigned(out, "overlaps", process->figures.stats[STAT_OVERLAPS]);
  json_out_object(out, "mmap");
  write_totals(out, analysis, &process->figures.totals[ON_MMAP]);
  json_out_close(out);
  json_out_close(out);
}

void summary_write_processes(const GPtrArray *processes, const Totals *totals, View *view) {
  json_out_array(&view->json, "processes");
  for (guint i = 0; i < processes->len; i++)
    write_process(&view->json, view->analysis, processes->pdata[i], &totals[i]);
  json_out_close(&view->json);
}

static void write_holders(const Summary *summary, JsonOut *out) {
  json_out_array(out, "holders");
  for (size_t i = 0; i < summary_shown_custodians(summary); i++) {
    const Custodian *custodian = summary->custodians->pdata[i];
    json_out_object(out, NULL);
    json_out_string(out, "path", custodian->name);
    view_json_amount(out, custodian->amount);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_retired(const Analysis *analysis, JsonOut *out) {
  json_out_array(out, "retired");
  for (guint i = 0; i < analysis->retired->len; i++) {
    const RetiredProgram *program = analysis->retired->pdata[i];
    json_out_object(out, NULL);
    json_out_string(out, "name", program->name);
    json_out_unsigned(out, "processes", program->processes);
    json_out_unsigned(out, "allocations", program->allocations);
    json_out_unsigned(out, "allocated_bytes", program->allocated_bytes);
    json_out_unsigned(out, "live_bytes", program->live_bytes);
    json_out_unsigned(out, "peak_bytes", program->peak_bytes);
    json_out_unsigned(out, "end_ns", analysis_elapsed(analysis, program->last_time));
    json_out_close(out);
  }
  json_out_close(out);
}

void summary_write_json(const Summary *summary, View *view) {
  overview_write_json(summary->overview, view);
  summary_write_processes(summary->processes, summary->totals, view);
  if (summary->analysis->retired->len) write_retired(summary->analysis, &view->json);
  view_json_sites(view, "peak_sites", &summary->heap);
  view_json_sites(view, "peak_mmap_sites", &summary->mappings);
  if (summary->analysis->only_scanned) write_holders(summary, &view->json);
}
