#include "harness/harness.h"

#define EXPORT(format, ...) HEAPLEDGER("export", RECORDING, "--format", format, "-o", __VA_ARGS__)

static void record_shop(void) { assert_ok(RECORD("--", program("workflow/shop"), "10")); }

TestSuite(export, .init = record_shop);

Test(export, folded_weights) {
  const char *peak = assert_ok(EXPORT("folded", "-")).out;
  assert_contains(peak, ";main;take_orders;new_order 10000\n");
  assert_contains(peak, ";main;print_invoice 50000\n");
  assert_lacks(peak, "load_prices");
  assert_contains(EXPORT("folded", "-", "--by", "count").out, ";main;use_scratch 49\n");
  assert_contains(EXPORT("folded", "-", "--at", "end").out, ";main;load_prices 700\n");
  assert_lacks(EXPORT("folded", "-", "--at", "peak", "--by", "bytes").out, "use_scratch");
}

Test(export, massif_has_the_exact_peak_and_end) {
  assert_ok(EXPORT("massif", "massif.out"));
  const char *text = read_file("massif.out", NULL);
  assert_contains(
      text, "mem_heap_B=60000\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\nn2: 60000 ");
  assert_contains(g_strrstr(text, "snapshot="), "mem_heap_B=1000\n");
  require_command("ms_print");
  assert_contains(assert_ok(RUN("ms_print", "massif.out")).out, "83.33% (50,000B)");
}

static const char *pprof(const char *view, const char *sample_type) {
  return assert_ok(
             RUN("go", "tool", "pprof", view, "-unit=B", "-sample_index", sample_type, "heap.gz"))
      .out;
}

Test(export, pprof_shows_our_totals) {
  assert_ok(EXPORT("pprof", "heap.gz"));
  assert_ok(RUN("gzip", "--test", "heap.gz"));
  require_command("go");
  assert_contains(pprof("-top", "alloc_space"), "of 61490B total");
  assert_contains(pprof("-top", "alloc_space"), "new_order (inline)");
  assert_contains(pprof("-top", "inuse_space"), "of 1000B total");
  const char *tags = pprof("-tags", "inuse_space");
  for (Arguments key = ARGS("category:", "process:", "thread:"); *key; key++)
    assert_contains(tags, *key);
  assert_ok(EXPORT("pprof", "heap.gz", "--at", "peak"));
  assert_contains(pprof("-top", "inuse_space"), "of 60000B total");
}

Test(export, a_failure_keeps_the_earlier_file) {
  write_file("out", "earlier");
  assert_status(EXPORT("pprof", "out", "--at", "no-such-mark"), 2);
  const char *limited = "ulimit -f 1; exec \"$0\" export " RECORDING " --format massif -o out";
  assert_contains(assert_status(RUN("sh", "-c", limited, HEAPLEDGER_PATH), 2).err,
                  "File too large");
  cr_assert_str_eq(read_file("out", NULL), "earlier");
  cr_assert_eq(count_files(".heapledger-*"), 0);
}

Test(export, never_overwrites_the_recording) {
  const char *trace = files_matching(RECORDING "/*.lz4")[0];
  assert_ok(RUN("ln", "-s", trace, "link"));
  for (Arguments path =
           ARGS(trace, "link", RECORDING, RECORDING "/symbols.pack", RECORDING "/heapledger.index");
       *path; path++)
    assert_status(EXPORT("folded", *path), 2);
  cr_assert_eq(integer_at(REPORT("summary", RECORDING), "processes.0.allocations"), 62);
}

Test(export, writes_through_links_and_to_devices) {
  write_file("target", "");
  assert_ok(RUN("ln", "-s", "target", "link"));
  assert_ok(EXPORT("folded", "link"));
  assert_contains(read_file("target", NULL), "print_invoice");
  assert_contains(EXPORT("folded", "/dev/stdout").out, "print_invoice");
  assert_contains(assert_status(EXPORT("folded", "/dev/full"), 2).err, "No space left");
}

Test(export, bad_usage_names_the_cause) {
  assert_contains(assert_status(EXPORT("svg", "out"), 2).err, "pprof");
  assert_contains(assert_status(EXPORT("massif", "out", "--at", "peak"), 2).err, "--at");
  assert_contains(assert_status(EXPORT("folded", "none/out"), 2).err, "No such file");
  cr_assert_eq(count_files("out"), 0);
}
