#include "growth/growth.h"

#include "growth/growth_search.h"

enum {
  MIN_BYTES = 4096,
  SLIGHT_BYTES = 256 * 1024,
  BRIEF_PART = 4, /* See is_passing(). */
};

/* What a script starts and ends in passing is all start-up, and leaves nothing behind. */
static bool is_passing(const Growth *growth, const Process *process) {
  const Image *image = process->image;
  uint64_t brief = MIN(NS_PER_SECOND, growth->longest_life / BRIEF_PART);
  return image->end.time && image->end.time < image->header.start_time + brief;
}

/* A process with no end lived at least until the last one started. */
static uint64_t find_longest_life(const Analysis *analysis) {
  const Image *last = analysis_process(analysis, analysis->processes->len - 1)->image;
  uint64_t longest = 0;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    uint64_t start = process->image->header.start_time;
    uint64_t end = process->image->end.time ?: last->header.start_time;
    if (process->selected && end > start) longest = MAX(longest, end - start);
  }
  return longest;
}

static void add_finding(Growth *growth, const Process *process, HeapId heap,
                        const GrowthFinding *finding) {
  site_list_add(&growth->sites, (SitePart){.process = process,
                                           .stack = finding->stack,
                                           .amount = finding->amount,
                                           .weight = finding->amount.bytes,
                                           .row = growth->details->len,
                                           .order = finding->order,
                                           .heap = heap});
  g_array_append_val(growth->details, finding->detail);
  growth->bytes_per_second += finding->detail.bytes_per_second;
}

static void judge(Growth *growth, const GrowthOptions *options, const Process *process,
                  Point until) {
  Analysis *analysis = growth->analysis;
  const ImageHeader *header = &process->image->header;

  bool is_sampled = filter_heap_kind(analysis->filter) == ON_MALLOC;
  GrowthRules rules = {MIN_BYTES, process->image->end.how != ENDING_RUNNING && until.ended,
                       is_sampled ? header->sample_interval : 0, header->start_time, until.time};
  growth->longest_run = MAX(growth->longest_run, excess(until.time, header->start_time));
  growth->largest_peak =
      MAX(growth->largest_peak, index_peak(analysis, process, until).amount.bytes);
  if (is_passing(growth, process)) return;
  if (options->only_if_whole_heap_grows) {
    g_autoptr(Windows) totals = index_window_totals(analysis, process, until);
    GrowthRules whole = rules;
    whole.min_bytes = MAX(MIN_BYTES, process->figures.peak_resident_bytes / GROWTH_WHOLE_HEAP_PART);
    if (growth_of_whole_heap(totals, whole) == TREND_STEADY) return;
  }
  g_autoptr(Windows) windows = index_windows(analysis, process, until);
  g_autoptr(GArray) bins = index_bins(analysis, process);
  TrendVerdict verdict;
  g_autoptr(GArray) findings = growth_search(windows, bins, analysis->code, rules, &verdict);
  for (guint i = 0; i < findings->len; i++) {
    const GrowthFinding *finding = &g_array_index(findings, GrowthFinding, i);
    HeapId heap = tally_row(bins, finding->order - process->figures.first_bin)->bin.heap;
    add_finding(growth, process, heap, finding);
  }
}

Growth *growth_find(Analysis *analysis, const GrowthOptions *options, GError **error) {
  const Moment *until = options->until ?: &(Moment){.kind = MOMENT_END};
  g_autoptr(GArray) arrivals = index_arrivals(analysis, until, error);
  if (!arrivals) return NULL;
  Growth *growth = g_new(Growth, 1);
  *growth = (Growth){.analysis = analysis,
                     .longest_life = find_longest_life(analysis),
                     .details = g_array_new(FALSE, FALSE, sizeof(GrowthDetail))};
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  const Arrival *next = &g_array_index(arrivals, Arrival, 0), *end = next + arrivals->len;
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    judge(growth, options, process,
          next < end && next->process == process ? next++->point : process->figures.now);
  }
  site_list_rank(&growth->sites, analysis->code, options->limit);
  evidence_examine_recording(&growth->evidence, analysis, until->kind != MOMENT_END);
  if (growth->longest_run < NS_PER_SECOND)
    evidence_doubt(&growth->evidence,
                   (Doubt){NULL, ANY_AMOUNT, "Record a longer run.", .is_routine = true},
                   "the run is too short to tell growth from start-up");
  else if (!growth_is_slight(growth))
    growth->evidence.trouble_bytes = growth->sites.total.bytes;
  return growth;
}

void growth_free(Growth *growth) {
  site_list_clear(&growth->sites);
  g_array_unref(growth->details);
  evidence_clear(&growth->evidence);
  g_free(growth);
}

bool growth_is_slight(const Growth *growth) {
  uint64_t bytes = growth->sites.total.bytes;
  return bytes && bytes < MIN(SLIGHT_BYTES, growth->largest_peak / GROWTH_WHOLE_HEAP_PART);
}

GrowthDetail growth_detail(const Growth *growth, const Site *site) {
  GrowthDetail sum = {.start_time = UINT64_MAX};
  for (size_t i = 0; i < site->part_count; i++) {
    const GrowthDetail *part = &g_array_index(growth->details, GrowthDetail, site->parts[i].row);
    sum.start_time = MIN(sum.start_time, part->start_time);
    sum.end_time = MAX(sum.end_time, part->end_time);
    sum.bytes_per_second += part->bytes_per_second;
    sum.bytes_per_allocation += part->bytes_per_allocation;
    sum.reached_bytes += part->reached_bytes;
    sum.live_bytes += part->live_bytes;
    sum.stacks += part->stacks - 1;
    sum.scattered |= part->scattered;
    for (size_t point = 0; point < GROWTH_CURVE_POINTS; point++)
      sum.curve[point] += part->curve[point];
  }
  sum.stacks++; /* The parts' own stacks all read the same. */
  return sum;
}
