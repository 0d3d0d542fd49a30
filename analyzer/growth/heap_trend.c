#include "growth/heap_trend.h"

#include "base/hash.h"
#include "index/index.h"

enum {
  SHUTDOWN_PART = 10, /* What is freed in this last fraction of a life is freed on the way out. */
  REMNANT_PART = 4,   /* A fall is over when only this fraction of it is still to come. */
};

typedef struct {
  const Analysis *analysis;
  HeapTrend *trend;
  GArray *findings;
  GArray *members; /* StackId */
} Result;

/* What its peak rose by in the second half of the run. A peak at start-up can hide an unsettled
 * heap's rise, so for that it is at least a share of the peak. */
static uint64_t bytes_at_stake(const Windows *windows, GrowthRules rules, TrendVerdict verdict) {
  uint64_t middle = rules.start_time / 2 + rules.end_time / 2, early = 0, all = 0;
  for (size_t i = 0; i < windows_count(windows); i++) {
    const Peak *high = &windows_at(windows, i)->high;
    all = MAX(all, high->amount.bytes);
    if (high->point.time <= middle) early = all;
  }
  return MAX(all - early, verdict == TREND_UNSETTLED ? all / GROWTH_HEAP_PART : 0);
}

/* Floors do not show what came in the last part of a steady run. Any other verdict leaves all
 * that came after start-up in doubt. Fewer blocks than the test has parts are no pile. */
static uint64_t bytes_piled(const Windows *windows, TrendVerdict verdict) {
  double progress[MAX_WINDOWS + 1];
  windows_progress(windows, progress);
  double from = verdict == TREND_STEADY ? 1 - 1.0 / TREND_PARTS : TREND_MARGIN;
  Amount gain = {0};
  for (size_t i = 0; i < windows_count(windows); i++)
    if (progress[i] >= from) amount_add(&gain, windows_at(windows, i)->net);
  return (int64_t)gain.blocks >= TREND_PARTS ? MAX((int64_t)gain.bytes, 0) : 0;
}

static void judge(Result *result, const Windows *windows, const GArray *bins, GrowthRules rules) {
  HeapTrend *trend = result->trend;
  *trend = (HeapTrend){0};
  result->findings = growth_search(windows, bins, result->analysis->code, rules, &trend->verdict);
  for (guint i = 0; i < result->findings->len; i++) {
    const GrowthFinding *finding = &g_array_index(result->findings, GrowthFinding, i);
    amount_add(&trend->grown, finding->amount);
    trend->bytes_per_second += finding->detail.bytes_per_second;
  }
  trend->at_stake = bytes_at_stake(windows, rules, trend->verdict);
  trend->piled_bytes = bytes_piled(windows, trend->verdict);
  if (trend->verdict == TREND_FEW_WINDOWS && rules.sample_interval)
    trend->verdict = TREND_FEW_SAMPLES;
}

static uint64_t bytes_given_back(const GArray *findings) {
  uint64_t bytes = 0;
  for (guint i = 0; i < findings->len; i++) {
    const GrowthFinding *finding = &g_array_index(findings, GrowthFinding, i);
    bytes += MIN(finding->amount.bytes,
                 excess(finding->detail.reached_bytes, finding->detail.live_bytes));
  }
  return bytes;
}

/* Whether the heap's last fall by that much came long before the process's exit. Windows end at an
 * allocation, so only the levels can tell when the last frees were. */
static bool fell_before_shutdown(Analysis *analysis, const Process *process, HeapKind kind,
                                 uint64_t bytes) {
  g_autoptr(Levels) levels = index_heap_levels(analysis, process, kind);
  g_autoptr(GArray) readings = span_series_readings(&levels_at(levels, TOTAL_LEVEL)->series, NULL);
  const Reading *all = (const Reading *)readings->data;
  guint low = readings->len;
  while (low && all[low - 1].value < all[readings->len - 1].value + (double)bytes / REMNANT_PART)
    low--;
  if (!low || low == readings->len) return false;
  g_autoptr(Gaps) gaps = index_gaps(analysis, process);
  uint64_t end = gaps->end.time; /* Before the scan at exit. */
  return excess(end, all[low].time) > excess(end, process_start(process).time) / SHUTDOWN_PART;
}

/* A cache that is freed on the way out has grown all the same. One freed earlier has not. */
static bool has_given_back(Analysis *analysis, const Process *process, HeapKind kind, Point until,
                           const Result *result) {
  uint64_t bytes = bytes_given_back(result->findings);
  if (result->trend->verdict != TREND_GROWING || bytes <= result->trend->grown.bytes / 2)
    return false;
  return !until.ended || !process_has_wound_down(process) ||
         fell_before_shutdown(analysis, process, kind, bytes);
}

static void archive_result(void *self, Archive *archive) {
  Result *result = self;
  ARCHIVE(archive, *result->trend);
  archive_require(archive, (unsigned)result->trend->verdict < TREND_VERDICTS);
  archive_array(archive, result->findings);
  archive_array(archive, result->members);
  for (guint i = 0; i < result->findings->len; i++) {
    const GrowthFinding *finding = &g_array_index(result->findings, GrowthFinding, i);
    archive_require(archive, finding->stack < stacks_count(result->analysis->code->stacks) &&
                                 finding->heap && finding->heap < result->analysis->heaps->len &&
                                 finding->detail.end_member <= result->members->len);
  }
}

/* Moves the members to the end of `all`, and returns the findings. */
static GArray *hand_over(const Result *result, GArray *all) {
  for (guint i = 0; i < result->findings->len; i++) {
    GrowthDetail *detail = &g_array_index(result->findings, GrowthFinding, i).detail;
    detail->first_member = MIN(detail->first_member, detail->end_member) + all->len;
    detail->end_member += all->len;
  }
  g_array_append_vals(all, result->members->data, result->members->len);
  return result->findings;
}

GArray *heap_trend_find(Analysis *analysis, const Process *process, HeapKind kind, Point until,
                        HeapTrend *trend, GArray *all_members) {
  const ImageHeader *header = &process->image->header;
  g_autoptr(GArray) members = g_array_new(false, false, sizeof(StackId));
  GrowthRules rules = {GROWTH_MIN_BYTES,
                       !process_is_running(process) && until.ended,
                       kind == ON_MALLOC ? header->sample_interval : 0,
                       header->start_time,
                       until.time,
                       members};
  Memo memo = {"growth",
               hash_step(hash_step(index_filter_hash(analysis, process), kind + 1), until.time),
               until};
  Result result = {analysis, trend, g_array_new(false, false, sizeof(GrowthFinding)), members};
  if (index_recall(analysis, process, memo, archive_result, &result))
    return hand_over(&result, all_members);

  g_array_unref(result.findings);
  g_array_set_size(members, 0);
  g_autoptr(Windows) windows = filter_is_unset(analysis->filter) && kind != ON_MALLOC
                                   ? index_heap_windows(analysis, process, kind, until)
                                   : index_windows(analysis, process, until);
  /* Mappings that come only in a warm-up would else seem to grow for all of their run. */
  if (kind != ON_MALLOC && until.time >= header->start_time + GROWTH_SHORTEST_RUN) {
    g_autoptr(Windows) of_malloc = index_bare_windows(analysis, process, ON_MALLOC);
    windows_share_pace(windows, of_malloc, until.time);
  }
  g_autoptr(GArray) bins = index_bare_bins(analysis, process);
  judge(&result, windows, bins, rules);
  if (has_given_back(analysis, process, kind, until, &result)) trend->verdict = TREND_GIVEN_BACK;
  index_remember(analysis, process, memo, archive_result, &result);
  return hand_over(&result, all_members);
}
