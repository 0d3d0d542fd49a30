#include "growth/growth_process.h"

#include "growth/heap_trend.h"
#include "growth/job.h"

enum {
  /* See least_that_matters(). */
  ALWAYS_MATTERS_BYTES = 1 << 20,

  /* The most RSS that a grown block is taken to explain: twice its size, and a smallest chunk. */
  EXPLAINED_FACTOR = 2,
  EXPLAINED_PER_BLOCK = 32,
};

typedef struct {
  Growth *growth;
  const Process *process;
  Point until;
  uint64_t least_bytes;
  bool is_job;
  uint64_t resident_rise; /* Only of a process that was joined late. */
  HeapTrend heaps[HEAP_KINDS];
} Subject;

/* Less is listed, but raises neither an alarm nor a doubt. */
static uint64_t least_that_matters(const Process *process) {
  uint64_t heaps = 0;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++)
    heaps += process->figures.totals[kind].peak.amount.bytes;
  uint64_t share =
      MIN(process->figures.peak_resident_bytes / GROWTH_WHOLE_HEAP_PART, heaps / GROWTH_HEAP_PART);
  return CLAMP(share, GROWTH_MIN_BYTES, ALWAYS_MATTERS_BYTES);
}

static void add_finding(Subject *subject, const GrowthFinding *finding) {
  Growth *growth = subject->growth;
  site_list_add(&growth->sites, (SitePart){.process = subject->process,
                                           .stack = finding->stack,
                                           .amount = finding->amount,
                                           .weight = finding->amount.bytes,
                                           .row = growth->details->len,
                                           .order = finding->order,
                                           .heap = finding->heap});
  g_array_append_val(growth->details, finding->detail);
}

static void search_heaps(Subject *subject, bool skips_malloc) {
  Analysis *analysis = subject->growth->analysis;
  const Process *process = subject->process;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++) {
    if (skips_malloc && kind == ON_MALLOC) continue;
    bool is_in_use =
        filter_is_unset(analysis->filter) && totals_have_any(&process->figures.totals[kind]);
    if (!is_in_use && kind != filter_heap_kind(analysis->filter)) continue;
    g_autoptr(GArray) findings = heap_trend_find(analysis, process, kind, subject->until,
                                                 &subject->heaps[kind], subject->growth->members);
    for (guint i = 0; i < findings->len; i++)
      add_finding(subject, &g_array_index(findings, GrowthFinding, i));
  }
}

static bool works_in_phases(const Subject *subject) {
  return subject->is_job || subject->heaps[ON_MALLOC].verdict == TREND_IN_PHASES;
}

/* A cache at its bound gets new entries that are recorded, and drops old ones that never were. */
static bool may_replace_old_blocks(const Subject *subject, HeapKind kind) {
  const Process *process = subject->process;
  bool knows_old = kind == ON_MALLOC && !(process->figures.traits & OLD_HEAP_UNKNOWN);
  return process_joined_late(process) && !knows_old &&
         subject->resident_rise < subject->heaps[kind].grown.bytes / EXPLAINED_FACTOR;
}

/* A job grows, on any heap, until it is done. So its sites say nothing about its status. */
static TrendVerdict verdict_of(const Subject *subject, HeapKind kind) {
  TrendVerdict own = subject->heaps[kind].verdict;
  if (subject->is_job) return TREND_IN_PHASES;
  if (own == TREND_GROWING && may_replace_old_blocks(subject, kind)) return TREND_MAY_REPLACE;
  return own == TREND_GROWING && works_in_phases(subject) ? TREND_IN_PHASES : own;
}

/* Whether a rise that cannot be judged is worth a line of the summary. A healthy job piles up
 * results as it goes, and a leak that has only just begun shows no trend yet. Either stands out
 * once it is half of the heap. */
static bool stands_out(const Subject *subject, HeapKind kind) {
  const HeapTrend *heap = &subject->heaps[kind];
  TrendVerdict verdict = verdict_of(subject, kind);
  uint64_t peak = subject->process->figures.totals[kind].peak.amount.bytes;
  uint64_t half = MAX(peak / 2, ALWAYS_MATTERS_BYTES);
  if (heap->verdict == TREND_TOO_SHORT) return false;
  if (verdict == TREND_IN_PHASES) return heap->grown.bytes >= half;
  return heap->grown.bytes >= subject->least_bytes ||
         (verdict == TREND_UNSETTLED && heap->at_stake >= half);
}

static void doubt_heap(const Subject *subject, HeapKind kind) {
  const HeapTrend *heap = &subject->heaps[kind];
  TrendVerdict verdict = verdict_of(subject, kind);
  Doubt doubt = {subject->process, MAX(heap->grown.bytes, heap->at_stake), GROWTH_RECORD_LONGER,
                 .is_routine = !stands_out(subject, kind)};
  if (subject->is_job && kind == ON_MALLOC) doubt.bytes = MAX(doubt.bytes, subject->least_bytes);
  if (verdict == TREND_FEW_SAMPLES) {
    doubt.bytes = ANY_AMOUNT;
    doubt.remedy = "Record it with a smaller --sample, or with none.";
  }
  if (trend_doubt(verdict) && doubt.bytes >= subject->least_bytes)
    evidence_doubt(&subject->growth->evidence, doubt, "in %s %s",
                   process_title(subject->process).text, trend_doubt(verdict));
}

static void note_unjudged(const Subject *subject, Unjudged *unjudged, uint64_t bytes) {
  if (bytes < subject->least_bytes) return;
  unjudged->bytes += bytes;
  if (bytes <= unjudged->most) return;
  unjudged->most = bytes;
  unjudged->process = subject->process;
}

static bool has_called_exec(const Subject *subject) {
  return subject->until.ended && subject->process->image->end.how == ENDING_EXEC;
}

/* Pools lie in the blocks of other heaps, which grow with them. So they count if they grow more. */
static HeapTrend sum_of_heaps(const Subject *subject, bool only_sure) {
  HeapTrend pools = {0}, others = {0};
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++) {
    if (only_sure && verdict_of(subject, kind) != TREND_GROWING) continue;
    HeapTrend *sum = kind == ON_POOLS ? &pools : &others;
    amount_add(&sum->grown, subject->heaps[kind].grown);
    sum->bytes_per_second += subject->heaps[kind].bytes_per_second;
  }
  return pools.grown.bytes > others.grown.bytes ? pools : others;
}

static void add_up_heaps(const Subject *subject) {
  HeapTrend all = sum_of_heaps(subject, false);
  subject->growth->grown_bytes += all.grown.bytes;
  if (all.bytes_per_second <= 0) return;
  bool runs_on = process_is_running(subject->process);
  RateStep steps[] = {{process_start(subject->process).time, all.bytes_per_second},
                      {runs_on ? UINT64_MAX : subject->until.time, -all.bytes_per_second}};
  g_array_append_vals(subject->growth->rates, steps, G_N_ELEMENTS(steps));
}

/* Unless the program declares a pool, that kind has only threads' stacks, which get verdicts. */
static bool escapes_scans(const Analysis *analysis, HeapKind kind) {
  return kind == ON_MMAP || (kind == ON_POOLS && analysis->heaps->len > HEAP_FIRST_DECLARED);
}

static uint64_t unjudged_bytes(const Subject *subject, HeapKind kind) {
  const HeapTrend *heap = &subject->heaps[kind];
  return verdict_of(subject, kind) == TREND_GROWING ? heap->grown.bytes : heap->piled_bytes;
}

static void weigh_heaps(const Subject *subject) {
  Growth *growth = subject->growth;
  uint64_t sure = sum_of_heaps(subject, true).grown.bytes;
  if (sure >= subject->least_bytes) growth->evidence.trouble_bytes += sure;
  uint64_t beside = 0;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++) {
    doubt_heap(subject, kind);
    if (escapes_scans(growth->analysis, kind)) beside = MAX(beside, unjudged_bytes(subject, kind));
  }
  note_unjudged(subject, &growth->beside_malloc, beside);
  if (has_called_exec(subject) && verdict_of(subject, ON_MALLOC) == TREND_GROWING)
    note_unjudged(subject, &growth->before_exec, subject->heaps[ON_MALLOC].grown.bytes);
}

static bool is_steady_outside_malloc(Climb climb) {
  return climb.kind == CLIMB_STEADY &&
         (climb.row == LEDGER_MAPPINGS || climb.row == LEDGER_UNEXPLAINED);
}

static void weigh_climb(const Subject *subject, Climb climb) {
  Growth *growth = subject->growth;
  Amount grown = sum_of_heaps(subject, false).grown;
  if (climb.bytes <= EXPLAINED_FACTOR * grown.bytes + EXPLAINED_PER_BLOCK * grown.blocks ||
      subject->heaps[ON_MALLOC].verdict == TREND_TOO_SHORT)
    return;
  climb.bytes -= grown.bytes;
  bool is_sure = climb.kind == CLIMB_STEADY && !works_in_phases(subject);
  bool is_notable = is_sure || (climb.kind == CLIMB_UNWATCHED && climb.row != LEDGER_FILES);
  g_autofree char *reason = climb_describe(&climb);
  evidence_doubt(
      &growth->evidence,
      (Doubt){subject->process, climb.bytes, climb_remedy(&climb), .is_routine = !is_notable}, "%s",
      reason);
  if (climb.bytes > growth->climb.bytes) growth->climb = climb;
  if (is_sure && is_steady_outside_malloc(climb))
    note_unjudged(subject, &growth->beside_malloc, climb.bytes);
}

static uint64_t peak_beside_malloc(const Process *process) {
  uint64_t peak = 0;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++)
    if (kind != ON_MALLOC) peak = MAX(peak, process->figures.totals[kind].peak.amount.bytes);
  return peak;
}

void growth_note_run(Growth *growth, const Process *process, Point until) {
  Analysis *analysis = growth->analysis;
  uint64_t peak = index_peak(analysis, process, until).amount.bytes;
  if (filter_is_unset(analysis->filter)) peak = MAX(peak, peak_beside_malloc(process));
  growth->largest_peak = MAX(growth->largest_peak, peak);
  growth->longest_run =
      MAX(growth->longest_run, excess(until.time, process->image->header.start_time));
}

void growth_judge_process(Growth *growth, const GrowthOptions *options, const Process *process,
                          Point until) {
  Analysis *analysis = growth->analysis;
  Subject subject = {growth, process, until, .least_bytes = least_that_matters(process)};
  Climb climb =
      filter_is_unset(analysis->filter) ? climb_find(analysis, process, until) : (Climb){0};
  if (options->only_unjudged && !is_steady_outside_malloc(climb) && !has_called_exec(&subject) &&
      peak_beside_malloc(process) < subject.least_bytes)
    return;
  subject.is_job = until.ended && process_is_job(analysis, process);
  if (process_joined_late(process)) subject.resident_rise = climb_total(analysis, process, until);
  search_heaps(&subject, subject.is_job && options->only_unjudged);
  add_up_heaps(&subject);
  weigh_heaps(&subject);
  if (climb.kind && !subject.is_job) weigh_climb(&subject, climb);
}
