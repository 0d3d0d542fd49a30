/* The accounting graph charges every byte once, in `graph` and in SQL. */
#include "harness/query.h"

enum { MALLOC_BYTES = 102000, MAPPED_BYTES = 3 << 20, DEVICE_BYTES = 7000 };

static void record_layers(void) { assert_ok(RECORD("--", program("graphs/layers"))); }
TestSuite(accounting, .init = record_layers);

static json_t *node_at(json_t *graph, const char *pattern) {
  size_t index;
  json_t *node;
  json_array_foreach(json_at(graph, "nodes"), index, node) {
    if (g_pattern_match_simple(pattern, string_at(node, "path"))) return node;
  }
  cr_assert_fail("no node %s", pattern);
  return NULL;
}

static void expect_node(json_t *graph, const char *path, int64_t size, int64_t effective_size) {
  cr_expect_eq(integer_at(node_at(graph, path), "size"), size, "%s", path);
  cr_expect_eq(integer_at(node_at(graph, path), "effective_size"), effective_size, "%s", path);
}

static int64_t sum_of_top_level(json_t *graph) {
  int64_t sum = 0;
  size_t index;
  json_t *node;
  json_array_foreach(json_at(graph, "nodes"), index, node) {
    if (json_is_null(json_at(node, "parent"))) sum += integer_at(node, "effective_size");
  }
  return sum;
}

Test(accounting, each_layer_keeps_only_what_the_next_does_not_use) {
  json_t *graph = REPORT("graph", RECORDING, "--at", "ready");
  expect_node(graph, "categories/Cache/[malloc]/cache_reply (layers.c:*) < main", 2000, 2000);
  expect_node(graph, "categories/Cache/[outer in malloc]", 30000, 30000);
  expect_node(graph, "categories/Cache/Index/[outer in malloc]", 50000, 50000);
  expect_node(graph, "categories/Cache/Index/[inner in outer in malloc]", 5000, 5000);
  expect_node(graph, "categories/Cache", 87000, 87000);
  expect_node(graph, "heaps/inner", 8000, 3000);
  expect_node(graph, "heaps/outer", 100000, 12000);
  expect_node(graph, "heaps/outer/in malloc/free", 12000, 12000);
  expect_node(graph, "heaps/malloc", MALLOC_BYTES, 0);
  expect_node(graph, "heaps/gpu\u22150", DEVICE_BYTES, 0);
  expect_node(graph, "mappings/program/anonymous", MAPPED_BYTES, 0);
  cr_expect_eq(sum_of_top_level(graph), MALLOC_BYTES + MAPPED_BYTES + DEVICE_BYTES);
  cr_expect_eq(integer_at(graph, "total_bytes"), sum_of_top_level(graph));
  cr_expect(site_matches(node_at(graph, "*/cache_reply *"), "cache_reply<main"));
}

Test(accounting, the_default_moment_is_the_peak) {
  json_t *process = json_at(REPORT("summary", RECORDING), "processes.0");
  expect_node(REPORT("graph", RECORDING), "heaps/malloc", integer_at(process, "peak_bytes"), 0);
}

Test(accounting, a_filter_or_a_limit_leaves_the_total_as_it_is) {
  json_t *graph = REPORT("graph", RECORDING, "--at", "ready", "--function", "cache_reply");
  expect_node(graph, "categories", 2000, 2000);
  expect_node(graph, "heaps/mmap/filtered out", MAPPED_BYTES, MAPPED_BYTES);
  cr_expect_eq(sum_of_top_level(graph), MALLOC_BYTES + MAPPED_BYTES + DEVICE_BYTES);

  graph = REPORT("graph", RECORDING, "--at", "ready", "--limit", "1");
  expect_node(graph, "categories/Cache/[malloc]/[other sites]", 2000, 2000);
  cr_expect_eq(sum_of_top_level(graph), MALLOC_BYTES + MAPPED_BYTES + DEVICE_BYTES);
}

Test(accounting, a_scan_adds_the_ledger_and_counts_no_byte_twice) {
  json_t *graph = REPORT("graph", RECORDING, "--at", "snapshot:1");
  json_t *ledger = REPORT("fragmentation", RECORDING, "--at", "snapshot:1");
  int64_t resident = integer_at(ledger, "resident_bytes");
  cr_expect_eq(integer_at(node_at(graph, "resident"), "size"), resident);
  expect_node(graph, "resident/live", MALLOC_BYTES, 0);
  expect_node(graph, "categories/Cache", 87000, 87000);
  cr_expect_eq(sum_of_top_level(graph), resident + MAPPED_BYTES + DEVICE_BYTES);
}

Test(accounting, a_child_is_not_charged_sites_that_it_inherited) {
  cr_assert_str_eq(QUERY("SELECT size FROM memory_snapshot_node "
                         "WHERE path = 'heaps/malloc/inherited' GROUP BY size"),
                   "2000");
}

Test(accounting, sql_has_the_peak_the_end_the_scans_and_the_marks) {
  cr_assert_str_eq(QUERY("SELECT group_concat(moment, ';') FROM (SELECT moment "
                         "FROM memory_snapshot s JOIN process_memory_snapshot p "
                         "ON p.snapshot_id = s.id WHERE upid = 1 ORDER BY timestamp)"),
                   "\"mark 'mapped';mark 'ready';snapshot 1;the peak;the end\"");
  cr_assert_str_eq(QUERY("SELECT DISTINCT t.path FROM memory_snapshot_edge "
                         "JOIN memory_snapshot_node s ON s.id = source_node_id "
                         "JOIN memory_snapshot_node t ON t.id = target_node_id "
                         "WHERE s.path = 'heaps/outer/in malloc'"),
                   "heaps/malloc/backing outer");
}

Test(accounting, sql_takes_a_moment_for_these_tables_alone) {
  EXPECT_ROWS(formatted("%d", MALLOC_BYTES + MAPPED_BYTES + DEVICE_BYTES),
              "SELECT sum(effective_size) FROM memory_snapshot_node WHERE parent_node_id IS NULL",
              "--at", "ready");
  assert_contains(HEAPLEDGER("sql", RECORDING, "SELECT id FROM allocation", "--at", "ready").err,
                  "--at had no effect");
}

Test(accounting, names_stay_text_in_the_tree_and_in_dot) {
  const char *tree = assert_ok(HEAPLEDGER("graph", RECORDING)).out;
  assert_contains(tree, "[outer in malloc]  -> heaps/outer/in malloc");
  assert_lacks(tree, "\033");

  write_file("graph.dot", assert_ok(HEAPLEDGER("graph", RECORDING, "--format", "dot")).out);
  require_command("dot");
  Outcome drawn = assert_ok(RUN("dot", "-Tsvg", "graph.dot"));
  cr_assert_str_empty(drawn.err);
  assert_contains(drawn.out, "[&quot;odd&quot;\\ &amp;amp;\\x1b[2J]");
}

Test(tangled_pools, charge_each_category_in_full_and_no_byte_twice) {
  for (int seed = 1; seed <= 10; seed++) {
    assert_ok(RUN("rm", "-rf", RECORDING));
    assert_ok(RECORD("--no-scan", "--", program("graphs/tangle"), formatted("%d", seed)));
    EXPECT_ROWS("0", "SELECT count(*) FROM memory_snapshot_node "
                     "WHERE path LIKE 'categories%' AND size != effective_size");
    /* All that is charged anywhere is in the heaps, whose size leaves out what pools repeat. */
    EXPECT_ROWS("0", "SELECT DISTINCT sum(effective_size) - sum(size * (path = 'heaps')) "
                     "FROM memory_snapshot_node WHERE parent_node_id IS NULL "
                     "GROUP BY process_snapshot_id");
  }
}

Test(mapped_files, count_once_though_the_ledger_has_them_under_files) {
  assert_ok(RECORD("--", program("graphs/shared_memory")));
  json_t *graph = REPORT("graph", RECORDING, "--at", "end");
  expect_node(graph, "resident/files/mapped by the program", 1 << 20, 0);
  expect_node(graph, "categories/*/[mmap]", 4 << 20, 4 << 20);
  cr_expect_eq(sum_of_top_level(graph), integer_at(node_at(graph, "resident"), "size") + (3 << 20));
}
