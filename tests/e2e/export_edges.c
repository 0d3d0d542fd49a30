#include "harness/trace_builder.h"

static const char *exported(const char *format) {
  return assert_ok(HEAPLEDGER("export", RECORDING, "--format", format, "-o", "-")).out;
}

Test(export_edges, names_cannot_break_a_format) {
  assert_ok(RUN("objcopy", "--redefine-sym", "print_invoice=a;b#c\033d\ne 12",
                program("workflow/shop"), "shop"));
  assert_ok(RECORD("--", "./shop"));
  const char *folded = exported("folded"), *massif = exported("massif");
  assert_contains(folded, ";main;a,b#c\\x1bd");
  assert_contains(folded, "e_12 50000\n");
  assert_contains(massif, "a;b_c\\x1bd");
  assert_lacks(massif, "\ne 12");
}

Test(export_edges, massif_shows_a_long_run_by_time_and_before_it_idles) {
  static const uint64_t MS = 1000000;
  Trace *trace = trace_begin((TraceHeader){.pid = 10});
  trace_stack(trace, STACK(2, 3));
  trace_time(trace, 1000 * MS + 10);
  trace_allocate(trace, 0x1000, 500);
  trace_allocate(trace, 0x2000, 300);
  trace_free(trace, 0x1000);
  trace_time(trace, 9000 * MS + 10);
  trace_free(trace, 0x2000);
  trace_end(trace);
  const char *massif = exported("massif");
  assert_contains(massif, "time_unit: ms");
  assert_contains(massif, "time=1000\nmem_heap_B=800\n");
  assert_contains(massif, "time=1000\nmem_heap_B=300\n");
  assert_contains(massif, "time=9000\nmem_heap_B=0\n");
}
