/* The category tree: its three sources, rules files as people type them, and the shipped rules. */
#include "harness/trace_builder.h"

#define SHIPPED_RULES SOURCE_DIR "/docs/rules/"

static json_t *category(json_t *report, const char *path) {
  size_t index = 0;
  json_t *row = NULL;
  json_array_foreach(json_at(report, "categories"), index, row) {
    if (strcmp(string_at(row, "path"), path) == 0) return row;
  }
  cr_assert_fail("there is no category %s", path);
  return NULL;
}

static int64_t figure(json_t *report, const char *path, const char *key) {
  return integer_at(category(report, path), key);
}

static void allocate_in(Trace *trace, uint32_t code, uint64_t address, uint64_t size) {
  trace_record(trace, RECORD_CATEGORY_SCOPE, FIELDS(NUMBER(code)));
  trace_allocate(trace, address, size);
}

/* Cache and Index peak at different times. One stack serves every category. */
static void write_recording(void) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_record(trace, RECORD_CATEGORY, FIELDS(NUMBER(1), NUMBER(0), BYTES("Cache", 5)));
  trace_record(trace, RECORD_CATEGORY, FIELDS(NUMBER(2), NUMBER(1), BYTES("Index", 5)));
  trace_stack(trace, STACK(1));
  allocate_in(trace, 2, 0x10, 500);
  trace_free(trace, 0x10);
  allocate_in(trace, 2, 0x10, 200);
  allocate_in(trace, 1, 0x20, 400);
  allocate_in(trace, 0, 0x30, 30);
  trace_thread(trace, 1);
  trace_stack(trace, STACK(1));
  trace_allocate(trace, 0x40, 4);
  trace_free(trace, 0x20);
  trace_end(trace);
}

Test(categories, have_shallow_and_deep_totals_and_their_own_peaks) {
  write_recording();
  json_t *peak = REPORT("categories", RECORDING);
  cr_expect_eq(figure(peak, "Cache", "shallow_bytes"), 400);
  cr_expect_eq(figure(peak, "Cache", "deep_bytes"), 600);
  cr_expect_eq(figure(peak, "Cache", "deep_blocks"), 2);
  cr_expect_eq(figure(peak, "Cache", "peak_bytes"), 600);
  cr_expect_eq(figure(peak, "Cache/Index", "peak_bytes"), 500);
  cr_expect_eq(figure(peak, "up", "sites.0.bytes"), 34);
  assert_contains(assert_ok(HEAPLEDGER("categories", RECORDING)).out, "  Other");

  json_t *end = REPORT("categories", RECORDING, "--at", "end");
  cr_expect_eq(figure(end, "Cache", "deep_bytes"), 200);
  cr_expect_eq(sum_of(json_at(end, "categories"), "shallow_bytes"),
               integer_at(REPORT("summary", RECORDING), "processes.0.live_bytes"));
}

Test(categories, a_declared_name_may_hold_a_slash) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_record(trace, RECORD_CATEGORY, FIELDS(NUMBER(1), NUMBER(0), BYTES("I/O", 3)));
  trace_stack(trace, STACK(1));
  allocate_in(trace, 1, 0x10, 500);
  trace_end(trace);
  json_t *report = REPORT("categories", RECORDING, "--category", "I/O");
  cr_expect_eq(json_array_size(json_at(report, "categories")), 1);
  cr_expect_str_eq(string_at(category(report, "I/O"), "name"), "I/O");
  cr_expect_eq(integer_at(REPORT("categories", RECORDING, "--category", "I"), "live_bytes"), 0);
}

static json_t *report_with_rules(const char *rules) {
  write_file("my.rules", rules);
  return REPORT("categories", RECORDING, "--rules", "my.rules");
}

Test(categories, scopes_come_before_frames_and_frames_before_threads) {
  write_recording();
  json_t *by_thread = report_with_rules("Workers = thread:thread-1\n");
  cr_expect_eq(figure(by_thread, "Workers", "deep_bytes"), 4);
  json_t *by_frame =
      report_with_rules("Workers = thread:thread-1\nA/B = module:up\nC = module:*\n");
  cr_expect_eq(figure(by_frame, "A/B", "deep_bytes"), 34);
  cr_expect_eq(figure(by_frame, "Cache", "deep_bytes"), 600);
}

Test(categories, rules_may_be_typed_loosely) {
  write_recording();
  json_t *report = report_with_rules("\xef\xbb\xbf# Mine\r\n\r\n\t A / B=Module : up  # why\r\n");
  cr_expect_eq(figure(report, "A/B", "deep_bytes"), 34);
  report = report_with_rules("A\u00a0=\u00a0module:up\u00a0\n");
  cr_expect_eq(figure(report, "A", "deep_bytes"), 34);
}

Test(categories, bad_and_unused_rules_are_named_by_line) {
  write_recording();
  write_file("my.rules", "# Mine\nA = symbol:f\n");
  assert_contains(assert_status(HEAPLEDGER("categories", RECORDING, "--rules", "my.rules"), 2).err,
                  "my.rules:2");
  write_file("my.rules", "A = module:up\n\nB = module:absent\n");
  const char *warnings = assert_ok(HEAPLEDGER("categories", RECORDING, "--rules", "my.rules")).err;
  assert_contains(warnings, "my.rules:3");
  assert_lacks(warnings, "my.rules:1");
}

Test(categories, the_loader_owns_nothing_of_the_constructors_that_it_runs) {
  assert_ok(PRELOAD(program("api/plugin")));
  json_t *report = REPORT("categories", RECORDING, "--min-size", "70000", "--max-size", "75000");
  cr_expect_eq(figure(report, "libstdc++.so.6", "deep_bytes"), integer_at(report, "live_bytes"));
}

/* The share of the live bytes, in percent, that lies in subsystems below `root`. */
static int64_t share_below(json_t *report, const char *root) {
  int64_t below = figure(report, root, "deep_bytes") - figure(report, root, "shallow_bytes");
  return 100 * below / integer_at(report, "live_bytes");
}

Test(categories, shipped_and_suggested_rules_explain_sqlite) {
  assert_ok(PRELOAD(program("subjects/sqlite"),
                    "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
                    "FROM n WHERE i < 50000) SELECT i, hex(i * 7919) x FROM n;"
                    "CREATE INDEX by_x ON t(x);"));
  json_t *shipped = REPORT("categories", RECORDING, "--rules", SHIPPED_RULES "sqlite3.rules");
  cr_expect_geq(share_below(shipped, "SQLite"), 90);

  const char *root = string_at(REPORT("categories", RECORDING), "categories.0.path");
  json_t *suggested =
      report_with_rules(assert_ok(HEAPLEDGER("categories", RECORDING, "--suggest-rules")).out);
  cr_expect_geq(share_below(suggested, root), 90);
}

Test(categories, shipped_rules_explain_cpython) {
  require_command("/usr/bin/python3");
  assert_ok(PRELOAD("HEAPLEDGER_NO_PYTHON=1", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c",
                    "['-'.join(('a', str(i))) for i in range(99999)]"));
  json_t *report = REPORT("categories", RECORDING, "--rules", SHIPPED_RULES "cpython.rules");
  cr_expect_geq(share_below(report, "Python"), 90);
  cr_expect_geq(figure(report, "Python/Objects/Strings", "deep_blocks"), 99000);
}
