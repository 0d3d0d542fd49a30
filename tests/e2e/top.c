/* `top` and `summary` on a program whose blocks are known: orders, moments, filters and lifetimes.
 */
#include "harness/trace_builder.h"

enum { TABLE = 100000, CONFIG = 3000, CACHE = 50000, ASIDE = 7000, CHURN = 400, ROUNDS = 500 };

static void record_phases(void) {
  assert_ok(RECORD("--free-stacks", "--", program("subjects/phases")));
}

TestSuite(top, .init = record_phases);

#define SITES(...) json_at(REPORT("top", RECORDING, "--limit", "0", __VA_ARGS__), "sites")

static int64_t bytes_of(json_t *sites, const char *function) {
  return sum_matching(sites, function, "bytes");
}

static void expect_first(json_t *sites, const char *function, int64_t bytes) {
  cr_expect_str_eq(string_at(sites, "0.stack.0.function"), function);
  cr_expect_eq(integer_at(sites, "0.bytes"), bytes);
}

Test(top, ranks_in_five_orders) {
  expect_first(SITES("--by", "peak"), "load_table", TABLE);
  expect_first(SITES("--by", "live"), "grow_cache", CACHE);
  expect_first(SITES("--by", "bytes"), "churn", CHURN * ROUNDS);
  cr_expect_eq(integer_at(SITES("--by", "count"), "0.blocks"), ROUNDS);
  expect_first(SITES("--by", "temporary"), "churn", CHURN * ROUNDS);
  cr_expect_eq(bytes_of(SITES("--by", "temporary"), "load_table"), 0);
}

Test(top, adds_up_to_the_summary) {
  json_t *process = json_at(REPORT("summary", RECORDING), "processes.0");
  cr_expect_eq(sum_of(SITES("--by", "peak"), "bytes"), integer_at(process, "peak_bytes"));
  cr_expect_eq(sum_of(SITES("--by", "live"), "bytes"), integer_at(process, "live_bytes"));
  cr_expect_eq(sum_of(SITES("--by", "bytes"), "bytes"), integer_at(process, "allocated_bytes"));
  cr_expect_eq(sum_of(SITES("--by", "count"), "blocks"), integer_at(process, "allocations"));
}

Test(top, shows_the_heap_at_a_mark) {
  json_t *loaded = SITES("--by", "live", "--at", "loaded");
  cr_expect_eq(bytes_of(loaded, "main"), TABLE + CONFIG);
  cr_expect_eq(bytes_of(SITES("--at", "worked"), "main"), CONFIG + CACHE);
  cr_expect_eq(bytes_of(SITES("--at", "snapshot:1"), "work_aside"), ASIDE);
  assert_contains(assert_status(HEAPLEDGER("top", RECORDING, "--at", "lodaed"), 2).err, "lodaed");
}

/* The three reports must agree on what a filter leaves at the end. */
static void expect_live(const char *option, const char *value, int64_t bytes) {
  cr_expect_eq(sum_of(SITES("--by", "live", option, value), "bytes"), bytes, "%s", option);
  cr_expect_eq(integer_at(REPORT("summary", RECORDING, option, value), "processes.0.live_bytes"),
               bytes, "%s", option);
  cr_expect_eq(
      integer_at(REPORT("categories", RECORDING, "--at", "end", option, value), "live_bytes"),
      bytes, "%s", option);
}

Test(top, filters_are_the_same_in_every_report) {
  expect_live("--thread", "helper", ASIDE);
  expect_live("--function", "^load_", CONFIG);
  expect_live("--min-size", "7 kB", CACHE + ASIDE);
  expect_live("--heap", "mmap", 8 * 4096);
  write_file("my.rules", "Data/Cache = function:grow_cache\nData/Config = function:load_config\n");
  expect_live("--rules=my.rules", "--category=Data", CACHE + CONFIG);
}

Test(top, suggested_commands_keep_the_moment_and_the_filters) {
  assert_contains(
      assert_ok(HEAPLEDGER("categories", RECORDING, "--at=worked", "--function=^main$")).out,
      "top " RECORDING " --function '^main$' --at worked --category phases");
  assert_contains(assert_ok(HEAPLEDGER("categories", RECORDING, "--category=phases")).out,
                  "top " RECORDING " --at peak --category phases ");
}

Test(top, large_mappings_are_pointed_out) {
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING)).out, "40.0 KiB itself: see --heap mmap");
  assert_contains(assert_ok(HEAPLEDGER("categories", RECORDING)).out, "--heap mmap");
  assert_contains(assert_ok(HEAPLEDGER("diff", RECORDING, RECORDING)).out, "itself: see");
  assert_contains(assert_ok(HEAPLEDGER("check", RECORDING, "--max-peak=1M")).out, "itself: see");
}

Test(top, a_filter_that_names_nothing_is_pointed_out) {
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING, "--heap", "mamp")).err, "mamp");
  assert_contains(assert_ok(HEAPLEDGER("top", RECORDING, "--category", "Nope")).err, "Nope");
}

#define BETWEEN_MARKS(rule) SITES("--lifetime", rule, "-A", "loaded", "-B", "worked")

Test(top, filters_by_lifetime) {
  cr_expect_eq(bytes_of(BETWEEN_MARKS("growth"), "main"), CACHE);
  cr_expect_eq(bytes_of(BETWEEN_MARKS("aAfB"), "main"), TABLE);
  cr_expect_eq(bytes_of(BETWEEN_MARKS("short-lived"), "main"), CHURN * ROUNDS);
  cr_expect_eq(bytes_of(BETWEEN_MARKS("long-lived"), "main"), CONFIG);
  cr_expect_eq(bytes_of(BETWEEN_MARKS("growth-vs-decline"), "main"), CACHE - TABLE);
  assert_contains(
      assert_ok(HEAPLEDGER("top", RECORDING, "--lifetime=frees", "-A", "loaded", "-B", "end")).out,
      "freed between mark 'loaded' and the end.");
  json_t *leaks = SITES("--lifetime", "leaks", "-A", "loaded", "-B", "worked", "-C", "end");
  cr_expect_eq(sum_of(leaks, "bytes"), CACHE);
  assert_status(HEAPLEDGER("top", RECORDING, "--lifetime", "growth", "-A", "done", "-B", "loaded"),
                2);
}

Test(top, a_process_whose_moments_are_out_of_order_is_not_dropped_in_silence) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_stack(trace, STACK(1));
  trace_mark(trace, "worked");
  trace_allocate(trace, 0x10, 1);
  trace_mark(trace, "loaded");
  trace_end(trace);
  json_t *report = REPORT("top", RECORDING, "--lifetime=growth", "-A", "loaded", "-B", "worked");
  cr_expect_eq(integer_at(report, "total_bytes"), CACHE);
  assert_contains(warnings_of(report), "another order in 1 process");
}

#define MAPPED_BYTES(rule)                                                                         \
  integer_at(REPORT("top", RECORDING, "--pid=100", "--heap=mmap", "--lifetime", rule, "-A", "a",   \
                    "-B", "b"),                                                                    \
             "total_bytes")

Test(top, a_partial_unmap_frees_its_pages_and_allocates_none) {
  enum { PAGE = 4096 };
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_stack(trace, STACK(1));
  trace_record(trace, RECORD_MAP, FIELDS(NUMBER(PAGE), NUMBER(10 * PAGE), NUMBER(1), NUMBER(0)));
  trace_mark(trace, "a");
  trace_record(trace, RECORD_UNMAP, FIELDS(NUMBER(2 * PAGE), NUMBER(PAGE)));
  trace_record(trace, RECORD_UNMAP, FIELDS(NUMBER(9 * PAGE), NUMBER(5 * PAGE)));
  trace_mark(trace, "b");
  trace_end(trace);
  cr_expect_eq(MAPPED_BYTES("allocations"), 0);
  cr_expect_eq(MAPPED_BYTES("growth"), 0);
  cr_expect_eq(MAPPED_BYTES("decline"), 3 * PAGE);
  cr_expect_eq(MAPPED_BYTES("long-lived"), 7 * PAGE);
}

Test(top, says_who_freed_and_which_sizes) {
  cr_expect_eq(bytes_of(SITES("--freed-by"), "drop_table"), TABLE);
  json_t *sizes = json_at(REPORT("top", RECORDING, "--sizes", "--function", "churn"), "sizes");
  cr_expect_eq(json_array_size(sizes), 1);
  cr_expect_eq(integer_at(sizes, "0.max_size"), 512);
  cr_expect_eq(integer_at(sizes, "0.temporary_blocks"), ROUNDS);
}

Test(top, mistakes_get_a_suggestion_and_status_2) {
  assert_contains(assert_status(HEAPLEDGER("sumary", RECORDING), 2).err, "'summary'");
  assert_contains(assert_status(HEAPLEDGER("top", RECORDING, "--limt", "3"), 2).err, "'--limit'");
  assert_contains(assert_status(HEAPLEDGER("top", RECORDING, "--min-size", "big"), 2).err, "64k");
  assert_status(HEAPLEDGER("top", RECORDING, "--pid", "1"), 2);
  assert_contains(
      assert_status(RUN("sh", "-c", "\"$0\" top " RECORDING " >/dev/full", HEAPLEDGER_PATH), 2).err,
      "cannot write");
}
