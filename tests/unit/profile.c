#include "harness/trace_builder.h"
#include "index/selection.h"

/* Two threads share a stack. The peak, of 300 bytes, comes before the mark. */
static void write_trace(void) {
  Trace *trace = trace_begin((TraceHeader){.pid = 10});
  for (unsigned thread = 0; thread < 2; thread++) {
    trace_thread(trace, thread);
    trace_stack(trace, STACK(2, 3));
    trace_allocate(trace, 0x1000 + thread * 0x1000, 100 + thread * 100);
  }
  trace_free(trace, 0x1000);
  trace_mark(trace, "ready");
  trace_allocate(trace, 0x3000, 5000);
  trace_end(trace);
}

TestSuite(profile, .init = write_trace);

/* Of its one process, up to the moment. */
static GArray *rows_at(Moment moment, Measure measure) {
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  g_autoptr(GArray) arrivals = index_arrivals(analysis, &moment, NULL);
  Arrival arrival = g_array_index(arrivals, Arrival, 0);
  return index_measure(analysis, arrival.process, arrival.point, measure);
}

static void assert_row(const TallyRow *row, uint64_t allocated, uint64_t live) {
  cr_assert_eq(row->counts.allocated.bytes, allocated);
  cr_assert_eq(row->counts.live.bytes, live);
}

Test(profile, stops_at_the_moment_and_charges_the_allocating_thread) {
  Moment mark = {.kind = MOMENT_MARK, .name = "ready", .value = 1};
  g_autoptr(GArray) rows = rows_at(mark, MEASURE_BYTES);
  g_autoptr(GArray) peak = rows_at(mark, MEASURE_PEAK);
  cr_assert(rows->len == 2 && peak->len == 2);
  assert_row(tally_row(rows, 0), 100, 0);
  assert_row(tally_row(rows, 1), 200, 200);
  cr_assert_eq(tally_row(peak, 0)->counts.live.bytes, 100);
  cr_assert_eq(tally_row(peak, 1)->counts.live.bytes, 200);
}

Test(profile, adds_up_threads) {
  g_autoptr(GArray) rows = rows_at((Moment){0}, MEASURE_BYTES);
  g_autoptr(GArray) peak = rows_at((Moment){0}, MEASURE_PEAK);
  tally_rows_fold_threads(rows);
  tally_rows_fold_threads(peak);
  cr_assert(rows->len == 1 && peak->len == 1);
  assert_row(tally_row(rows, 0), 5300, 5200);
  cr_assert_eq(tally_row(peak, 0)->counts.live.bytes, 5200);
}
