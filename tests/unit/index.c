/* The index's answers about moments and subsets, against a plain count of a seeded random trace. */
#include "harness/trace_builder.h"
#include "index/selection.h"

enum { PID = 100, EVENTS = 400000, SLOTS = 500, THREADS = 3, STACKS = 20, LARGE = 900 };

typedef struct {
  uint32_t thread, size;
} Made;

typedef enum { EVERY_BLOCK, OF_ONE_THREAD, THE_LARGE, SUBSETS } Subset;

/* The live bytes of each subset after each number of events. */
typedef uint64_t Truth[EVENTS + 1][SUBSETS];

static void count(uint64_t *level, Made block, int sign) {
  level[EVERY_BLOCK] += (int64_t)sign * block.size;
  level[OF_ONE_THREAD] += block.thread == 1 ? (int64_t)sign * block.size : 0;
  level[THE_LARGE] += block.size >= LARGE ? (int64_t)sign * block.size : 0;
}

static void write_random_trace(GRand *random, Truth levels) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  Made slots[SLOTS] = {0};
  uint32_t thread = 0;
  for (size_t event = 1; event <= EVENTS; event++) {
    if (event % 7 == 1) {
      trace_thread(trace, thread = g_rand_int_range(random, 0, THREADS));
      trace_stack(trace, STACK(thread, g_rand_int_range(random, THREADS, STACKS)));
    }
    uint64_t slot = g_rand_int_range(random, 0, SLOTS);
    memcpy(levels[event], levels[event - 1], sizeof levels[0]);
    if (slots[slot].size) {
      trace_free(trace, (slot + 1) * SCAN_PAGE_BYTES);
      count(levels[event], slots[slot], -1);
      slots[slot].size = 0;
    } else {
      slots[slot] = (Made){thread, g_rand_int_range(random, 1, 1000)};
      trace_allocate(trace, (slot + 1) * SCAN_PAGE_BYTES, slots[slot].size);
      count(levels[event], slots[slot], 1);
    }
  }
  trace_end(trace);
}

static uint64_t live_bytes(Analysis *analysis, const Process *process, Point point) {
  g_autoptr(GArray) rows = index_live(analysis, process, point);
  return tally_rows_sum(rows).live.bytes;
}

static void check_moment(Analysis *analysis, Truth levels, Subset subset, uint64_t events) {
  const Process *process = analysis_process(analysis, 1);
  Point point;
  cr_assert(index_locate(analysis, process, &(Moment){MOMENT_POSITION, events, NULL}, &point));
  cr_assert_eq(live_bytes(analysis, process, point), levels[events][subset]);

  uint64_t highest = 0;
  for (uint64_t i = 1; i <= events; i++)
    if (levels[i][subset] > levels[highest][subset]) highest = i;
  Peak peak = index_peak(analysis, process, events == EVENTS ? process->figures.now : point);
  cr_assert_eq(peak.amount.bytes, levels[highest][subset], "subset %d until %lu", subset, events);
  cr_assert_eq(peak.point.position, highest);
  cr_assert_eq(live_bytes(analysis, process, peak.point), peak.amount.bytes);
}

static Analysis *analyse(Subset subset) {
  FilterOptions filters[SUBSETS] = {
      [OF_ONE_THREAD] = {.thread = "thread-1"}, [THE_LARGE] = {.min_size = LARGE}};
  Analysis *analysis =
      index_open(ARGS(RECORDING), &(AnalysisOptions){.filter = filters[subset]}, NULL);
  cr_assert_not_null(analysis);
  index_update(analysis, NULL);
  return analysis;
}

Test(index, moments_and_peaks_of_subsets_are_exact) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree Truth *levels = g_new0(Truth, 1);
  write_random_trace(random, *levels);
  for (Subset subset = 0; subset < SUBSETS; subset++) {
    g_autoptr(Analysis) analysis = analyse(subset);
    check_moment(analysis, *levels, subset, EVENTS);
    for (int i = 0; i < 5; i++)
      check_moment(analysis, *levels, subset, g_rand_int_range(random, 1, EVENTS));
  }
}

Test(index, a_late_moment_is_reached_from_a_checkpoint_and_a_peak_is_remembered) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autofree Truth *levels = g_new0(Truth, 1);
  write_random_trace(random, *levels);
  index_close(analyse(EVERY_BLOCK));
  g_autoptr(Analysis) analysis = analyse(EVERY_BLOCK);
  cr_assert_eq(analysis->replayed_steps, 0);
  Point point;
  const Process *process = analysis_process(analysis, 1);
  cr_assert(index_locate(analysis, process, &(Moment){MOMENT_POSITION, EVENTS - 10, NULL}, &point));
  cr_assert_eq(live_bytes(analysis, process, point), (*levels)[EVENTS - 10][EVERY_BLOCK]);
  cr_assert_lt(analysis->replayed_steps, EVENTS / 2);
  index_save(analysis);

  for (int round = 0; round < 2; round++) {
    g_autoptr(Analysis) subset = analyse(OF_ONE_THREAD);
    index_totals(subset, analysis_process(subset, 1));
    cr_assert_eq(subset->replayed_steps > 0, round == 0);
  }
}
