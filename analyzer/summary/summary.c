#include "summary/summary.h"

enum { NOTABLE_MAPPED_BYTES = 1 << 20, NOTABLE_SHARE = 4, MAPPING_SITES = 3 };

/* Only the largest process so far keeps its sites. */
static void visit_site(void *self, const Process *process, StackId stack,
                       const SiteTotals *totals) {
  PeakSites *peak = self;
  if (peak->process && process_compare_rank(peak->process, process) < 0) return;
  if (peak->process != process) site_list_clear(&peak->sites);
  peak->process = process;
  site_list_add_amount(&peak->sites, process, stack, totals->peak);
}

Summary *summary_new(Analysis *analysis, size_t limit) {
  Summary *summary = g_new(Summary, 1);
  *summary = (Summary){
      .analysis = analysis,
      .limit = limit,
      .overview = overview_new(leaks_new(analysis, &(LeakOptions){.only_leaks = true}, NULL), 1),
      .heap.tally = site_tally_new(visit_site, &summary->heap),
      .mappings.tally = site_tally_new_for_mappings(visit_site, &summary->mappings)};
  summary->overview->growth->only_if_whole_heap_grows = true;
  return summary;
}

void summary_free(Summary *summary) {
  site_tally_free(summary->heap.tally);
  site_tally_free(summary->mappings.tally);
  site_list_clear(&summary->heap.sites);
  site_list_clear(&summary->mappings.sites);
  g_clear_pointer(&summary->processes, g_ptr_array_unref);
  overview_free(summary->overview);
  g_free(summary);
}

void summary_observers(Summary *summary, Observer observers[static SUMMARY_OBSERVERS]) {
  observers[0] = site_tally_observer(summary->heap.tally);
  observers[1] = site_tally_observer(summary->mappings.tally);
  overview_observers(summary->overview, observers + SUMMARY_TALLIES);
}

bool summary_mappings_matter(const Process *process) {
  uint64_t mapped = process->mmap_totals.peak.bytes;
  return mapped >= NOTABLE_MAPPED_BYTES && mapped >= process->peak_resident_bytes / NOTABLE_SHARE;
}

void summary_finish(Summary *summary, View *view) {
  Analysis *analysis = summary->analysis;
  summary->processes = analysis_ranked(analysis);
  const Process *largest = summary_largest(summary);
  if (summary->heap.process != largest) site_list_clear(&summary->heap.sites);
  if (summary->mappings.process != largest || !summary_mappings_matter(largest) ||
      !filter_is_default(analysis->filter))
    site_list_clear(&summary->mappings.sites);
  site_list_rank(&summary->heap.sites, analysis->code, summary->limit);
  site_list_rank(&summary->mappings.sites, analysis->code, MAPPING_SITES);
  overview_finish(summary->overview, largest, view);
}

static void write_totals(JsonOut *out, const Analysis *analysis, const Totals *totals) {
  json_out_unsigned(out, "allocations", totals->allocated.blocks);
  json_out_unsigned(out, "frees", totals->frees);
  json_out_unsigned(out, "temporary_allocations", totals->temporary);
  json_out_unsigned(out, "allocated_bytes", totals->allocated.bytes);
  json_out_unsigned(out, "peak_bytes", totals->peak.bytes);
  json_out_unsigned(out, "peak_blocks", totals->peak.blocks);
  json_out_unsigned(out, "peak_ns", analysis_elapsed(analysis, totals->peak_time));
  json_out_unsigned(out, "live_bytes", totals->live.bytes);
  json_out_unsigned(out, "live_blocks", totals->live.blocks);
}

static void write_identity(JsonOut *out, const Process *process) {
  static const char *const origins[] = {"root", "fork", "exec", "spawn"};
  static const char *const endings[] = {"exit",   "exec",    "stopped", "untraced",
                                        "sudden", "running", "unknown"};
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

static void write_process(JsonOut *out, const Analysis *analysis, const Process *process) {
  json_out_object(out, NULL);
  write_identity(out, process);
  json_out_bool(out, "complete", process_complete(process));
  json_out_unsigned(out, "start_ns", analysis_elapsed(analysis, process->image->header.start_time));
  json_out_unsigned(out, "end_ns", analysis_elapsed(analysis, process->time));
  json_out_unsigned(out, "threads", process->threads->len);
  json_out_unsigned(out, "peak_resident_bytes", process->peak_resident_bytes);
  write_totals(out, analysis, &process->totals);
  json_out_unsigned(out, "unmatched_frees", process->stats[STAT_UNMATCHED_FREES]);
  json_out_unsigned(out, "overlaps", process->stats[STAT_OVERLAPS]);
  json_out_object(out, "mmap");
  write_totals(out, analysis, &process->mmap_totals);
  json_out_close(out);
  json_out_close(out);
}

void summary_write_processes(const GPtrArray *processes, View *view) {
  json_out_array(&view->json, "processes");
  for (guint i = 0; i < processes->len; i++)
    write_process(&view->json, view->analysis, processes->pdata[i]);
  json_out_close(&view->json);
}

void summary_write_json(const Summary *summary, View *view) {
  overview_write_json(summary->overview, view);
  summary_write_processes(summary->processes, view);
  view_json_sites(view, "peak_sites", &summary->heap.sites);
  view_json_sites(view, "peak_mmap_sites", &summary->mappings.sites);
}
