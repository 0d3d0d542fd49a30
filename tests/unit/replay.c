/* The replay and the index on recordings made by hand: totals, forks, mappings, pools, samples and
 * moments. */
#include "replay/replay.h"
#include "harness/trace_builder.h"
#include "index/selection.h"
#include "replay/walk.h"

#include <math.h>
#include <sys/mman.h>

enum { PID = 100, POOL = HEAP_FIRST_DECLARED };

static Analysis *analyse(AnalysisOptions options) {
  Analysis *analysis = index_open(ARGS(RECORDING), &options, NULL);
  cr_assert_not_null(analysis);
  index_update(analysis, NULL);
  return analysis;
}

static Totals totals_with(FilterOptions filter) {
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){.filter = filter});
  return index_totals(analysis, analysis_process(analysis, 1));
}

Test(replay, counts_totals_and_anomalies) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  trace_allocate(trace, 0x10, 100);
  trace_allocate(trace, 0x20, 50);
  trace_free(trace, 0x20);
  trace_free(trace, 0x30);
  trace_allocate(trace, 0x10, 7);
  trace_end(trace);
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  const Figures *figures = &analysis_process(analysis, 1)->figures;
  const Totals *totals = &figures->totals[ON_MALLOC];
  cr_expect(totals->allocated.bytes == 157 && totals->allocated.blocks == 3);
  cr_expect(totals->frees == 1 && totals->temporary == 1);
  cr_expect(totals->peak.amount.bytes == 150 && totals->live.bytes == 7);
  cr_expect(figures->stats[STAT_UNMATCHED_FREES] == 1 && figures->stats[STAT_OVERLAPS] == 1);
}

/* No test can afford four billion events, so the process starts as if it had had them. */
static void skip_ahead(const ProcessState *state) {
  Figures *figures = (Figures *)&state->figures;
  Totals *totals = &figures->totals[ON_MALLOC];
  figures->now.position = totals->allocated.blocks = totals->frees = UINT32_MAX - 1;
}

static void keep_lifetime(void *events, const ProcessState *state, const Block *block,
                          const Release *release G_GNUC_UNUSED) {
  memcpy(events, (uint64_t[]){block->event, state->figures.now.position}, 2 * sizeof(uint64_t));
}

Test(replay, counts_events_past_32_bits) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  for (uint64_t i = 1; i <= 3; i++) trace_allocate(trace, i * 16, UINT64_C(1) << 32);
  for (uint64_t i = 1; i <= 3; i++) trace_free(trace, i * 16);
  trace_end(trace);
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  uint64_t last[2] = {0};
  g_autoptr(Replay) replay = replay_new(analysis);
  replay_enter(replay, analysis_process(analysis, 1), false);
  skip_ahead(replay_state(replay));
  replay_watch(replay, (Observer){last, .release = keep_lifetime});
  replay_finish(replay);
  const uint64_t past = (UINT64_C(1) << 32) + 1;
  const Totals *totals = &replay_state(replay)->figures.totals[ON_MALLOC];
  cr_expect(last[0] == past && last[1] == past + 3);
  cr_expect(totals->allocated.blocks == past && totals->frees == past);
  cr_expect(totals->peak.point.position == past && totals->peak.amount.bytes == UINT64_C(3) << 32);
}

static Observer observe_nothing(void *self, const ProcessState *state G_GNUC_UNUSED) {
  return (Observer){.self = self};
}

static void sum_everything(void *sums, const ProcessState *state) {
  LiveIterator blocks = live_blocks(state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));)
    ((uint64_t *)sums)[state->process->upid] += block->size;
}

Test(replay, a_child_inherits_the_heap_at_its_fork_and_leaves_it_unchanged) {
  Trace *parent = trace_begin((TraceHeader){.pid = PID});
  trace_allocate(parent, 0x10, 1);
  trace_allocate(parent, 0x20, 2);
  Trace *child = trace_begin((TraceHeader){.pid = PID + 1, .forked_from = parent});
  trace_free(child, 0x10);
  trace_allocate(child, 0x10, 4);
  trace_allocate(child, 0x30, 8);
  trace_end(child);
  trace_allocate(parent, 0x30, 16);
  trace_free(parent, 0x20);
  trace_end(parent);

  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  uint64_t in_address_space[3] = {0};
  walk_recording(analysis, &(Walker){in_address_space, observe_nothing, .end = sum_everything}, 1);
  cr_expect(in_address_space[1] == 1 + 16 && in_address_space[2] == 2 + 4 + 8);
  const Process *forked = analysis_process(analysis, 2);
  cr_expect(forked->figures.totals[ON_MALLOC].live.bytes == 4 + 8 &&
            forked->figures.stats[STAT_INHERITED_FREES] == 1);
  g_auto(GStrv) warnings = analysis_warnings(analysis);
  cr_expect_null(warnings[0], "%s", warnings[0]);
}

Test(replay, follows_a_long_chain_of_forks) {
  enum { GENERATIONS = 3000 };
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  trace_allocate(trace, 0x10, 1);
  for (uint32_t i = 1; i < GENERATIONS; i++) {
    Trace *child = trace_begin((TraceHeader){.pid = PID + i, .forked_from = trace});
    trace_end(trace);
    trace = child;
  }
  trace_free(trace, 0x10);
  trace_end(trace);
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  cr_expect_eq(analysis_process(analysis, GENERATIONS)->figures.stats[STAT_INHERITED_FREES], 1);
  cr_expect_not(analysis->incomplete);
}

static void map(Trace *trace, uint64_t page, uint64_t pages, MapFlags flags) {
  trace_record(trace, RECORD_MAP,
               FIELDS(NUMBER(page * SCAN_PAGE_BYTES), NUMBER(pages * SCAN_PAGE_BYTES),
                      NUMBER(PROT_READ), NUMBER(flags)));
}

Test(replay, mappings_are_split_and_replaced) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  map(trace, 10, 10, 0);
  map(trace, 100, 50, MAPPED_BY_ALLOCATOR);
  trace_record(trace, RECORD_UNMAP,
               FIELDS(NUMBER(12 * SCAN_PAGE_BYTES), NUMBER(2 * SCAN_PAGE_BYTES)));
  map(trace, 19, 2, 0);
  trace_end(trace);
  Totals totals = totals_with((FilterOptions){.heap = "mmap"});
  cr_expect(totals.live.bytes == 9 * SCAN_PAGE_BYTES && totals.live.blocks == 3);
  cr_expect(totals.allocated.bytes == 12 * SCAN_PAGE_BYTES &&
            totals.peak.amount.bytes == 10 * SCAN_PAGE_BYTES);
  cr_expect_eq(totals_with((FilterOptions){0}).allocated.blocks, 0);
}

Test(replay, a_backing_block_is_not_counted_beside_its_pool) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  trace_record(trace, RECORD_HEAP,
               FIELDS(NUMBER(POOL), NUMBER(HEAP_MALLOC), NUMBER(0), BYTES("pool", 4)));
  trace_allocate(trace, 0x1000, 1000);
  trace_record(trace, RECORD_POOL_BACKING, FIELDS(NUMBER(POOL), NUMBER(0x1000)));
  trace_record(trace, RECORD_POOL_ALLOCATE, FIELDS(NUMBER(POOL), NUMBER(0x1000), NUMBER(30)));
  trace_record(trace, RECORD_POOL_RESET, FIELDS(NUMBER(POOL)));
  trace_record(trace, RECORD_POOL_ALLOCATE, FIELDS(NUMBER(POOL), NUMBER(0x1000), NUMBER(20)));
  trace_end(trace);
  cr_expect_eq(totals_with((FilterOptions){0}).live.bytes, 1000);
  cr_expect_eq(totals_with((FilterOptions){.heap = "pool"}).live.bytes, 20);
  cr_expect_eq(totals_with((FilterOptions){.heap = "all"}).live.bytes, 20);
}

Test(replay, filters_by_size_and_by_a_name_that_a_thread_takes_later) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  trace_allocate(trace, 0x10, 1);
  trace_thread(trace, 1);
  trace_allocate(trace, 0x20, 20);
  trace_allocate(trace, 0x30, 300);
  trace_record(trace, RECORD_THREAD_NAME, FIELDS(NUMBER(PID + 1), BYTES("worker", 6)));
  trace_end(trace);
  cr_expect_eq(totals_with((FilterOptions){.thread = "work"}).live.bytes, 320);
  cr_expect_eq(totals_with((FilterOptions){.thread = "100"}).live.bytes, 1);
  cr_expect_eq(totals_with((FilterOptions){.min_size = 20, .size_limit = 300}).live.bytes, 20);
}

Test(replay, samples_give_estimates_within_their_error) {
  enum { INTERVAL = 4096, BLOCKS = 200000 };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  Trace *trace = trace_begin((TraceHeader){.pid = PID, .sample_interval = INTERVAL});
  double bytes = 0;
  double byte_variance = 0;
  double block_variance = 0;
  for (uint64_t i = 1; i <= BLOCKS; i++) {
    double size = 16 << g_rand_int_range(random, 0, 10);
    double chance = -expm1(-size / INTERVAL);
    if (g_rand_double(random) < chance) trace_allocate(trace, i << 16, (uint64_t)size);
    bytes += size;
    byte_variance += size * size * (1 - chance) / chance;
    block_variance += (1 - chance) / chance;
  }
  trace_end(trace);
  Amount estimate = totals_with((FilterOptions){0}).live;
  cr_expect_lt(fabs((double)estimate.bytes - bytes), 4 * sqrt(byte_variance));
  cr_expect_lt(fabs((double)estimate.blocks - BLOCKS), 4 * sqrt(block_variance));
}

/* -1 if the moment is refused. */
static int64_t live_bytes_at(const char *text) {
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  Moment moment;
  cr_assert(moment_parse(text, &moment, NULL));
  const Process *process = analysis_process(analysis, 1);
  Point point;
  if (!index_locate(analysis, process, &moment, &point)) return -1;
  return (int64_t)index_seek(analysis, process, point)->figures.totals[ON_MALLOC].live.bytes;
}

Test(replay, reaches_each_kind_of_moment) {
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  trace_allocate(trace, 0x10, 1);
  trace_mark(trace, "step");
  trace_allocate(trace, 0x20, 2);
  trace_time(trace, 2 * NS_PER_SECOND);
  trace_allocate(trace, 0x30, 4);
  trace_free(trace, 0x10);
  trace_mark(trace, "step");
  trace_free(trace, 0x20);
  trace_end(trace);
  static const struct {
    const char *moment;
    int64_t bytes;
  } cases[] = {{"start", 0},       {"step", 1},   {"1.5s", 3},    {"peak", 7},
               {"step#2", 6},      {"end", 4},    {"9s", -1},     {"step#3", -1},
               {"snapshot:1", -1}, {"other", -1}, {"event:2", 3}, {"event:6", -1}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    cr_expect_eq(live_bytes_at(cases[i].moment), cases[i].bytes, "%s", cases[i].moment);
}

enum { SITES = 7 };

typedef struct {
  uint64_t at_peak[SITES];
} PeakShares;

static PeakShares find_shares(void) {
  g_autoptr(Analysis) analysis = analyse((AnalysisOptions){0});
  const Process *process = analysis_process(analysis, 1);
  g_autoptr(GArray) rows = index_measure(analysis, process, process->figures.now, MEASURE_PEAK);
  PeakShares shares = {0};
  FOR_EACH_ROW(row, rows) {
    FrameId frames[STACK_CAPACITY];
    cr_assert_eq(stack_frames(analysis->code->stacks, row->bin.stack, frames), 1);
    shares.at_peak[code_frame(analysis->code, frames[0])->offset] += row->counts.live.bytes;
  }
  return shares;
}

/* Returns each site's bytes at the first peak, found by copying them at every new one. */
static PeakShares write_random_churn(uint32_t seed) {
  enum { PLACES = 50 };
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Trace *trace = trace_begin((TraceHeader){.pid = PID});
  PeakShares now = {0};
  PeakShares peak = {0};
  uint64_t sizes[PLACES] = {0};
  uint64_t live = 0;
  uint64_t highest = 0;
  for (int i = 0; i < 2000; i++) {
    uint32_t place = g_rand_int_range(random, 0, PLACES);
    uint64_t size = sizes[place] ? 0 : g_rand_int_range(random, 1, 4);
    trace_stack(trace, STACK(place % SITES));
    size ? trace_allocate(trace, (place + 1) * 16, size) : trace_free(trace, (place + 1) * 16);
    now.at_peak[place % SITES] += size - sizes[place];
    live += size - sizes[place];
    sizes[place] = size;
    if (live > highest) peak = now;
    highest = MAX(highest, live);
  }
  trace_end(trace);
  return peak;
}

Test(replay, one_pass_finds_each_sites_share_of_the_peak) {
  for (uint32_t seed = 0; seed < 50; seed++) {
    PeakShares expected = write_random_churn(seed);
    PeakShares found = find_shares();
    cr_assert_arr_eq(found.at_peak, expected.at_peak, sizeof found.at_peak, "seed %u", seed);
  }
}
