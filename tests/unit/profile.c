#include "index/profile.h"
#include "harness/trace_builder.h"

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

static void assert_row(const ProfileRow *row, uint64_t allocated, uint64_t live, uint64_t peak) {
  cr_assert_eq(row->totals.allocated.bytes, allocated);
  cr_assert_eq(row->totals.live.bytes, live);
  cr_assert_eq(row->totals.peak.bytes, peak);
}

Test(profile, stops_at_the_moment_and_charges_the_allocating_thread) {
  g_autoptr(Analysis) analysis = analysis_open(ARGS(RECORDING), NULL, NULL);
  Moment mark = {.kind = MOMENT_MARK, .name = "ready", .value = 1};
  g_autoptr(GPtrArray) rows = profile_at(analysis, mark, PROFILE_BY_THREAD, NULL);
  cr_assert_eq(rows->len, 2);
  assert_row(rows->pdata[0], 100, 0, 100);
  assert_row(rows->pdata[1], 200, 200, 200);
}

Test(profile, adds_up_threads) {
  g_autoptr(Analysis) analysis = analysis_open(ARGS(RECORDING), NULL, NULL);
  g_autoptr(GPtrArray) rows = profile_at(analysis, (Moment){0}, PROFILE_BY_PROCESS, NULL);
  cr_assert_eq(rows->len, 1);
  assert_row(rows->pdata[0], 5300, 5200, 5200);
}
