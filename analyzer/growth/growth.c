#include "growth/growth.h"

#include "growth/growth_search.h"

enum {
  MIN_BYTES = 4096,
  MIN_SAMPLES = 12, /* Fewer can rise by chance. */
  SLIGHT_BYTES = 256 * 1024,
  START_UP_PART = 10, /* See is_start_up(). */
  BRIEF_PART = 4,     /* See is_passing(). */
};
static const uint64_t LONGEST_START_UP = 5 * NS_PER_SECOND;

typedef struct {
  Growth *growth;
  LevelHistory history;
  bool judged;
} Watch;

/* A program that loads and then computes or waits allocates throughout its busy time. Only the
 * clock tells it from a server that grew and fell idle. */
static bool is_start_up(const Process *process, const GrowthDetail *detail) {
  uint64_t start = MIN(process->image->header.start_time, detail->end_time);
  uint64_t took = detail->end_time - start;
  return took < LONGEST_START_UP && took < (process->time - start) / START_UP_PART;
}

/* What a script starts and ends in passing is all start-up, and leaves nothing behind. */
static bool is_passing(const Growth *growth, const Process *process) {
  const Image *image = process->image;
  uint64_t brief = MIN(NS_PER_SECOND, growth->longest_life / BRIEF_PART);
  return image->end.time && image->end.time < image->header.start_time + brief;
}

/* Known before the replay. A process with no end lived at least until the last one started. */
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

static void add_finding(Growth *growth, const Process *process, const GrowthFinding *finding) {
  site_list_add(&growth->sites, (SitePart){.process = process,
                                           .stack = finding->stack,
                                           .amount = finding->amount,
                                           .weight = finding->amount.bytes,
                                           .row = growth->details->len});
  g_array_append_val(growth->details, finding->detail);
  growth->bytes_per_second += finding->detail.bytes_per_second;
}

static void judge(Watch *watch, const Process *process, bool exited) {
  Growth *growth = watch->growth;
  const ImageHeader *header = &process->image->header;
  GrowthRules rules = {MAX(MIN_BYTES, MIN_SAMPLES * header->sample_interval), exited, 0};
  if (growth->only_if_whole_heap_grows)
    rules.min_total_bytes =
        MAX(rules.min_bytes, process->peak_resident_bytes / GROWTH_WHOLE_HEAP_PART);
  g_autoptr(GArray) findings = growth_search(&watch->history, growth->analysis->code, rules);
  for (guint i = 0; i < findings->len && !is_passing(growth, process); i++) {
    const GrowthFinding *finding = &g_array_index(findings, GrowthFinding, i);
    if (!is_start_up(process, &finding->detail)) add_finding(growth, process, finding);
  }
  if (process->time > header->start_time)
    growth->longest_run = MAX(growth->longest_run, process->time - header->start_time);
  growth->largest_peak = MAX(growth->largest_peak, process->totals.peak.bytes);
  level_history_clear(&watch->history);
  watch->judged = true;
}

static void *on_begin(void *self, const Process *process G_GNUC_UNUSED,
                      const Live *live G_GNUC_UNUSED) {
  Watch *watch = g_new(Watch, 1);
  watch->growth = self;
  watch->judged = false;
  level_history_begin(&watch->history, &watch->growth->shifts);
  return watch;
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  Watch *watch = state;
  if (watch->judged) return;
  level_history_allocate(&watch->history, block->stack, block_amount(process, block), block->time);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release G_GNUC_UNUSED) {
  Watch *watch = state;
  if (watch->judged) return;
  level_history_release(&watch->history, block->stack, block_amount(process, block));
}

static void on_moment(void *state, const Process *process, const Live *live G_GNUC_UNUSED,
                      size_t index G_GNUC_UNUSED) {
  judge(state, process, false);
}

static void on_end(void *state, const Process *process, const Live *live G_GNUC_UNUSED) {
  g_autofree Watch *watch = state;
  if (!watch->judged) judge(watch, process, process->image->end.how != ENDING_RUNNING);
}

Growth *growth_new(Analysis *analysis) {
  Growth *growth = g_new0(Growth, 1);
  growth->analysis = analysis;
  growth->longest_life = find_longest_life(analysis);
  growth->details = g_array_new(FALSE, FALSE, sizeof(GrowthDetail));
  stack_rows_init(&growth->shifts, sizeof(LevelShift));
  return growth;
}

void growth_free(Growth *growth) {
  site_list_clear(&growth->sites);
  stack_rows_clear(&growth->shifts);
  g_array_unref(growth->details);
  g_free(growth);
}

Observer growth_observer(Growth *growth, const Moment *until) {
  return (Observer){.self = growth,
                    .begin = on_begin,
                    .end = on_end,
                    .allocate = on_allocate,
                    .release = on_release,
                    .moments = until,
                    .moment_count = until && until->kind != MOMENT_END,
                    .moment = on_moment};
}

void growth_rank(Growth *growth, size_t limit) {
  site_list_rank(&growth->sites, growth->analysis->code, limit);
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
