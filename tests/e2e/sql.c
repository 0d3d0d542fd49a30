/* The tables agree with the reports, and searching them changes no answer. */
#include "harness/query.h"

#include <inttypes.h>

static void record_shuffle(void) { assert_ok(RECORD("--", program("api/shuffle"))); }

static void expect_sums_of_summary(void) {
  json_t *processes = json_at(REPORT("summary", RECORDING, "--limit=0"), "processes");
  EXPECT_ROWS(formatted("%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64,
                        sum_of(processes, "allocations"), sum_of(processes, "allocated_bytes"),
                        sum_of(processes, "live_blocks"), sum_of(processes, "live_bytes"),
                        sum_of(processes, "peak_bytes")),
              "SELECT sum(weight), sum(weighted_size), sum(weight * (end_ts IS NULL)), "
              "sum(weighted_size * (end_ts IS NULL)), sum(weighted_size * live_at(id, 'peak')) "
              "FROM allocation WHERE heap_id = 1");
  EXPECT_ROWS(formatted("%" PRId64, sum_of(processes, "live_bytes")),
              "SELECT sum(size) FROM heap_profile_allocation");
  EXPECT_ROWS("", "SELECT upid FROM process p JOIN process_counter_track t USING (upid) "
                  "JOIN counter ON track_id = t.id WHERE t.name = 'live' "
                  "GROUP BY upid HAVING max(value) != peak_bytes");
}

Test(sql, sums_equal_the_summary, .init = record_shuffle) { expect_sums_of_summary(); }

Test(sql, sums_equal_the_summary_of_a_process_tree) {
  assert_ok(RECORD("--", "sh", "-c", "ls -l / | sort | (read -r line; cat) >/dev/null"));
  expect_sums_of_summary();
}

Test(sql, weights_add_up_to_the_estimates) {
  assert_ok(RECORD("--sample=4k", "--", program("api/shuffle")));
  expect_sums_of_summary();
  assert_contains(HEAPLEDGER("sql", RECORDING, "SELECT count(*) FROM allocation").err, "weight");
}

static const char *random_condition(GRand *random) {
  static const char *const columns[] = {"id",     "size",      "start_event",       "end_event",
                                        "end_ts", "free_utid", "alloc_callsite_id", "address"};
  static const char *const relations[] = {"=", "IS", "<", "<=", ">", ">="};
  static const char *const shifts[] = {"", "", " + 0.5", " - 1", " * 1.0", " || ''", " * -1"};
#define PICK(array) array[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]
  const char *column = PICK(columns);
  if (g_rand_int_range(random, 0, 8) == 0)
    return formatted("a.%s IS %s NULL", column, g_rand_boolean(random) ? "NOT" : "");
  const char *relation = PICK(relations);
  return formatted("a.%s %s probe.%s%s", column, relation, column, PICK(shifts));
}

Test(sql, searches_find_what_sqlite_finds_in_a_plain_table, .init = record_shuffle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(GString) script =
      g_string_new("CREATE TABLE plain AS SELECT * FROM allocation;"
                   "CREATE TABLE probe AS SELECT * FROM plain WHERE id % 7001 = 1;"
                   "CREATE TABLE outcome(question, agrees, found);");
  enum { ROUNDS = 60 };
  for (int round = 0; round < ROUNDS; round++) {
    const char *where = random_condition(random);
    for (int more = round % 3; more; more--)
      where = formatted("%s AND %s", where, random_condition(random));
    g_string_append_printf(script,
                           "INSERT INTO outcome SELECT %d, ours = theirs, ours > 0 FROM "
                           "(SELECT total(a.id) ours FROM probe CROSS JOIN allocation a WHERE %s), "
                           "(SELECT total(a.id) theirs FROM probe CROSS JOIN plain a WHERE %s);",
                           round, where, where);
  }
  g_string_append(script, "SELECT sum(agrees), sum(found) > 30 FROM outcome");
  EXPECT_ROWS("60,1", script->str);
}

Test(sql, grouping_by_a_key_needs_no_sort_and_agrees_with_one, .init = record_shuffle) {
  const char *query = "SELECT %sfree_utid, sum(size) FROM allocation GROUP BY 1";
  EXPECT_ROWS(QUERY(formatted(query, "+")), formatted(query, ""));
  assert_lacks(QUERY(formatted("EXPLAIN QUERY PLAN %s", formatted(query, ""))), "B-TREE");
}

Test(sql, lifetime_rules_go_by_either_name, .init = record_shuffle) {
  const char *expected =
      QUERY("SELECT sum(size), count(*) FROM allocation WHERE start_event BETWEEN "
            "moment_event('A') + 1 AND moment_event('B') "
            "AND end_event > moment_event('B') OR end_event IS NULL "
            "AND start_event BETWEEN moment_event('A') + 1 AND moment_event('B')");
  const char *query =
      "SELECT sum(size), count(*) FROM allocation WHERE lifetime(id, '%s', 'A', 'B')";
  assert_lacks(expected, ",0");
  EXPECT_ROWS(expected, formatted(query, "growth"));
  EXPECT_ROWS(expected, formatted(query, "AaBf"));
  EXPECT_ROWS("0", "SELECT count(*) FROM allocation WHERE NOT live_at(id, start_ts)");
}

Test(sql, call_sites_form_the_stacks, .init = record_shuffle) {
  EXPECT_ROWS("32000", "SELECT count(*) FROM allocation WHERE stack_contains(alloc_callsite_id, "
                       "'^run_round$')");
  EXPECT_ROWS("32000", "SELECT count(*) FROM allocation JOIN stack_profile_callsite c "
                       "ON c.id = alloc_callsite_id JOIN stack_profile_frame f ON f.id = frame_id "
                       "JOIN stack_profile_symbol s USING (symbol_set_id) "
                       "JOIN stack_profile_mapping m ON m.id = mapping WHERE f.name = 'run_round' "
                       "AND source_file LIKE '%/shuffle.c' AND m.name LIKE '%/shuffle'");
  EXPECT_ROWS("0", "SELECT count(*) FROM stack_profile_callsite c JOIN stack_profile_callsite p "
                   "ON p.id = c.parent_id WHERE c.depth != p.depth + 1 "
                   "OR NOT instr(callsite_text(c.id), callsite_text(p.id))");
}

Test(sql, retention_nodes_lead_to_their_allocations, .init = record_shuffle) {
  EXPECT_ROWS("1,0", "SELECT count(*) > 2900, sum(a.address != n.address OR end_ts NOTNULL) "
                     "FROM retention_node n JOIN allocation a ON a.id = allocation_id");
  EXPECT_ROWS(QUERY("SELECT sum(size) FROM allocation WHERE end_ts IS NULL "
                    "AND callsite_function(alloc_callsite_id) = 'run_round'"),
              "SELECT retained_size FROM retention_root JOIN retention_node n ON n.id = node_id "
              "WHERE name = 'slots'");
}

Test(sql, filters_and_rules_apply, .init = record_shuffle) {
  EXPECT_ROWS(QUERY("SELECT count(*) FROM allocation WHERE heap_id = 1 AND size >= 200"),
              "SELECT count(*) FROM allocation", "--min-size=200");
  write_file("rules", "Work/Rounds = function:run_round\n");
  EXPECT_ROWS("32000",
              "SELECT count(*) FROM allocation JOIN category c ON c.id = category_id "
              "WHERE path = 'Work/Rounds'",
              "--rules=rules");
}

/* A query for one row that depends on the cells of the table, and on which row has each. */
static const char *digest_query(json_t *table) {
  g_autoptr(GString) query = g_string_new("SELECT count(*)");
  json_t *columns = json_at(table, "columns");
  for (size_t i = 0; i < json_array_size(columns); i++) {
    const char *name = json_string_value(json_array_get(columns, i));
    if (g_str_has_suffix(name, "arg_set_id")) continue; /* Numbered as tables are asked for. */
    g_string_append_printf(
        query, ", sum(length(quote(\"%s\"))), sum(CAST(\"%s\" AS INTEGER) %% 1009 * %s)", name,
        name, json_string_value(json_array_get(columns, 0)));
  }
  return formatted("%s FROM %s", query->str, string_at(table, "name"));
}

Test(sql, the_export_has_every_table, .init = record_shuffle) {
  require_command("sqlite3");
  assert_ok(HEAPLEDGER("export", RECORDING, "--format=sqlite", "-o", "heap.db"));
  json_t *tables = json_at(REPORT("sql"), "tables");
  cr_assert_gt(json_array_size(tables), 0);
  for (size_t i = 0; i < json_array_size(tables); i++) {
    const char *query = digest_query(json_array_get(tables, i));
    cr_expect_str_eq(assert_ok(RUN("sqlite3", "-separator", ",", "heap.db", query)).out,
                     formatted("%s\n", QUERY(query)), "%s", query);
  }
}

Test(sql, every_query_in_the_manual_finds_rows) {
  assert_ok(RECORD("--", program("api/everything")));
  g_auto(GStrv) parts = g_strsplit(read_file(SOURCE_DIR "/docs/sql.md", NULL), "```sql\n", 0);
  cr_assert_gt(g_strv_length(parts), 5);
  for (char **query = parts + 1; *query; query++) {
    *strstr(*query, "```") = '\0';
    cr_expect_str_neq(QUERY(*query), "", "no rows from %s", *query);
  }
}
