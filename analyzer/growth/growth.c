#include "growth/growth.h"

#include "base/order.h"
#include "growth/growth_process.h"
#include "growth/trend.h"

enum { BRIEF_PART = 4 };

/* What a script starts and ends in passing is all start-up, and leaves nothing behind. */
static bool is_passing(const Growth *growth, const Process *process) {
  const Image *image = process->image;
  uint64_t brief = MIN(GROWTH_SHORTEST_RUN, growth->longest_run / BRIEF_PART);
  return image->end.time && image->end.time < image->header.start_time + brief;
}

static bool starts_after(const Analysis *analysis, const Process *process, const Moment *until) {
  return until->kind == MOMENT_TIME &&
         analysis_elapsed(analysis, process_start(process).time) > until->value;
}

/* Arrival, for each process that is judged. One that has no such moment counts whole. */
static GArray *runs_until(const Analysis *analysis, const Moment *until, const GArray *arrivals) {
  GArray *runs = g_array_new(false, false, sizeof(Arrival));
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  const Arrival *next = &g_array_index(arrivals, Arrival, 0), *end = next + arrivals->len;
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    bool arrives = next < end && next->process == process;
    if (!arrives && starts_after(analysis, process, until)) continue;
    g_array_append_val(runs, ((Arrival){process, arrives ? next++->point : process->figures.now}));
  }
  return runs;
}

/* At an exec, one image ends as the next starts. */
static int compare_steps(const void *left, const void *right) {
  const RateStep *a = left, *b = right;
  return ORDER_OF(a->time, b->time) ?: ORDER_OF(a->bytes_per_second, b->bytes_per_second);
}

/* Workers grow together, but a service that is restarted grows no faster for that. */
static void find_highest_rate(Growth *growth) {
  g_array_sort(growth->rates, compare_steps);
  double rate = 0;
  bool has_ended = false;
  for (guint i = 0; i < growth->rates->len; i++) {
    double step = g_array_index(growth->rates, RateStep, i).bytes_per_second;
    rate += step;
    growth->bytes_per_second = MAX(growth->bytes_per_second, rate);
    growth->took_turns |= has_ended && step > 0;
    has_ended |= step < 0;
  }
}

Growth *growth_find(Analysis *analysis, const GrowthOptions *options, GError **error) {
  const Moment *until = options->until ?: &(Moment){.kind = MOMENT_END};
  g_autoptr(GArray) arrivals = index_arrivals(analysis, until, error);
  if (!arrivals) return NULL;
  Growth *growth = g_new(Growth, 1);
  *growth = (Growth){.analysis = analysis,
                     .only_roots = options->only_roots,
                     .members = g_array_new(FALSE, FALSE, sizeof(StackId)),
                     .rates = g_array_new(FALSE, FALSE, sizeof(RateStep)),
                     .details = g_array_new(FALSE, FALSE, sizeof(GrowthDetail))};
  g_autoptr(GArray) runs = runs_until(analysis, until, arrivals);
  FOR_EACH_ARRIVAL(run, runs) growth_note_run(growth, run->process, run->point);
  FOR_EACH_ARRIVAL(run, runs)
    if (!is_passing(growth, run->process) && !analysis->only_scanned)
      growth_judge_process(growth, options, run->process, run->point);
  find_highest_rate(growth);
  site_list_rank(&growth->sites, analysis->code, options->limit);
  evidence_examine_recording(&growth->evidence, analysis,
                             until->kind != MOMENT_END && arrivals->len == runs->len);
  if (analysis->only_scanned)
    evidence_doubt(&growth->evidence,
                   (Doubt){NULL, ANY_AMOUNT,
                           "Take another later, and compare the two with `heapledger diff`.",
                           .is_routine = true},
                   "the recording is a single snapshot");
  else if (growth->longest_run < GROWTH_SHORTEST_RUN)
    evidence_doubt(&growth->evidence,
                   (Doubt){NULL, ANY_AMOUNT, GROWTH_RECORD_LONGER, .is_routine = true}, "%s",
                   trend_doubt(TREND_TOO_SHORT));
  return growth;
}

void growth_free(Growth *growth) {
  site_list_clear(&growth->sites);
  g_array_unref(growth->details);
  g_array_unref(growth->rates);
  g_array_unref(growth->members);
  g_clear_pointer(&growth->held, g_array_unref);
  evidence_clear(&growth->evidence);
  g_free(growth);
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
