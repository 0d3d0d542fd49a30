/* What a program says through heapledger.h reaches the tables. */
#include "harness/query.h"
#include "harness/trace_builder.h"

static void record_everything(void) { assert_ok(RECORD("--", program("api/everything"))); }

#define CATEGORIES_OF(sizes)                                                                       \
  "SELECT size, path FROM allocation a JOIN category c ON c.id = category_id WHERE size " sizes    \
  " ORDER BY size"

Test(api, categories_nest, .init = record_everything) {
  EXPECT_ROWS("1001,Cache/Index 1002,Cache", CATEGORIES_OF("IN (1001, 1002)"));
  assert_lacks(QUERY(CATEGORIES_OF("= 1003")), "Cache");
  EXPECT_ROWS("7", "SELECT code FROM category WHERE name = 'Index'");
}

Test(api, labels_nest, .init = record_everything) {
  EXPECT_ROWS("2001,GET /,tenant 7 2002,tenant 7, 6002,job,",
              "SELECT size, m.name, p.name FROM allocation JOIN metadata m ON m.id = metadata_id "
              "LEFT JOIN metadata p ON p.id = m.parent_id ORDER BY size");
}

Test(api, pools_have_their_own_blocks, .init = record_everything) {
  EXPECT_ROWS("arena,1,3001,1,1 arena,1,3002,1,1 arena,1,3003,1,0 device,,3004,100,100",
              "SELECT name, parent_id, size, count(*), count(end_ts) FROM allocation "
              "JOIN heap h ON h.id = heap_id WHERE size BETWEEN 3001 AND 3004 GROUP BY size");
  EXPECT_ROWS("3001,Frames", CATEGORIES_OF("= 3001"));
  EXPECT_ROWS("65536", "SELECT size FROM allocation WHERE flags & 1");
  EXPECT_ROWS("1", "SELECT count(*) FROM heap WHERE name = 'device'");
}

Test(api, a_reset_or_destroyed_pool_says_who_freed_its_blocks) {
  assert_ok(RECORD("--free-stacks", "--", program("api/everything")));
  EXPECT_ROWS(
      "3002,1 3004,100",
      "SELECT size, count(*) FROM allocation WHERE size IN (3002, 3004) AND "
      "callsite_function(free_callsite_id) = callsite_function(alloc_callsite_id) GROUP BY 1");
}

Test(api, scopes_marks_and_counters, .init = record_everything) {
  EXPECT_ROWS("request,0,,1 parse,1,1,1 ready,1,1,0 fork,0,,1 unfinished,0,,-1",
              "SELECT name, depth, parent_id, (dur > 0) - (dur < 0) FROM slice ORDER BY ts");
  EXPECT_ROWS("2", "SELECT count(*) FROM slice a JOIN slice b ON b.parent_stack_id = a.stack_id");
  EXPECT_ROWS("announce", "SELECT callsite_function(callsite_id) FROM slice WHERE dur = 0");
  EXPECT_ROWS("3.0 0.5", "SELECT value FROM counter JOIN track t ON t.id = track_id "
                         "WHERE name = 'queue' ORDER BY ts");
  EXPECT_ROWS("4001", "SELECT size FROM slice JOIN allocation ON alloc_utid = utid "
                      "AND start_event BETWEEN first_event AND last_event WHERE name = 'parse'");
}

Test(api, snapshot_scans, .init = record_everything) {
  EXPECT_ROWS("program,reachable",
              "SELECT cause, verdict FROM scan s JOIN retention_node "
              "ON scan_id = s.id WHERE upid = 1 AND number = 1 AND size = 1001");
}

Test(api, stopping_skips_allocations_but_not_frees, .init = record_everything) {
  EXPECT_ROWS("5001,0 5003,1", "SELECT size, end_ts IS NULL FROM allocation WHERE size / 10 = 500");
  EXPECT_ROWS("0 0", "SELECT complete FROM process");
}

Test(api, a_child_inherits_declarations_and_the_stop, .init = record_everything) {
  EXPECT_ROWS("6002,Cache/Index 6003,Frames", CATEGORIES_OF("BETWEEN 6001 AND 6003"));
  EXPECT_ROWS("", "SELECT name FROM stats WHERE value AND severity != 'info'");
}

Test(api, starting_paused_passes_through_a_cleared_environment) {
  assert_ok(RECORD("--paused", "--", "env", "-i", program("api/everything")));
  EXPECT_ROWS("5003 6002 6003", "SELECT size FROM allocation ORDER BY size");
}

Test(api, misuse_is_counted_and_harms_nothing) {
  assert_ok(RUN(program("api/misuse")));
  assert_ok(RECORD("--", program("api/misuse")));
  EXPECT_ROWS("bad_arguments,7 nested_too_deeply,3 unbalanced_pops,3 unknown_categories,1",
              "SELECT name, value FROM stats WHERE value ORDER BY name");
  EXPECT_ROWS("1002,Unknown 1003,Even", CATEGORIES_OF("IN (1002, 1003)"));
  EXPECT_ROWS("1", "SELECT count(DISTINCT category_id) FROM allocation WHERE size IN (1001, 1004)");
  EXPECT_ROWS("4010,1", "SELECT live_bytes, complete FROM process");
}

Test(api, helpers_work_at_a_fixed_address_and_in_a_plugin) {
  assert_ok(RUN(program("api/plugin")));
  assert_ok(RECORD("--", program("api/plugin")));
  EXPECT_ROWS("1001,1,1 1002,0,0",
              "SELECT size, path = 'Plugin', metadata_id NOTNULL FROM allocation "
              "JOIN category c ON c.id = category_id WHERE size IN (1001, 1002) ORDER BY size");
  EXPECT_ROWS("work,work,1", "SELECT name, callsite_function(callsite_id), dur > 0 FROM slice");
}

Test(api, the_header_is_strict_c89_and_needs_no_library) {
  write_file("main.c", "#include <heapledger.h>\n"
                       "int main(void) { return (int)heapledger_heap_create(\"a\", 0, 0); }\n");
  for (Arguments flag = ARGS("-O0", "-static", "-DHEAPLEDGER_DISABLE"); *flag; flag++) {
    assert_ok(RUN("gcc", "-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", *flag, "-I",
                  SOURCE_DIR "/include", "main.c"));
    assert_ok(RUN("./a.out"));
  }
}

Test(api, threads_signals_and_forks_do_not_mix_up_pools_or_categories) {
  assert_ok(RECORD("--", program("api/contention")));
  EXPECT_ROWS("7,Work,20000,20000,1 9,Work,10,10,1",
              "SELECT size, path, count(*), sum(free_utid = alloc_utid), "
              "count(DISTINCT heap_id) <= 5 FROM allocation JOIN category c ON c.id = category_id "
              "WHERE heap_id >= 16 GROUP BY 1, 2");
  EXPECT_ROWS("", "SELECT name, value FROM stats WHERE value AND severity != 'info'");
}

Test(api, a_counter_that_is_no_number_is_counted) {
  static const uint64_t NAN_BITS = 0x7ff8000000000000;
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_record(trace, RECORD_COUNTER, FIELDS(BYTES("ratio", 5), NUMBER(NAN_BITS)));
  trace_end(trace);
  EXPECT_ROWS("bad_arguments,1", "SELECT name, value FROM stats WHERE value > 0");
}
