/* The formats, errors and limits of `heapledger sql`. */
#include "harness/query.h"

static void record_plugin(void) { assert_ok(RECORD("--", program("api/plugin"))); }

TestSuite(sql_command, .init = record_plugin);

#define SQL(...) HEAPLEDGER("sql", RECORDING, __VA_ARGS__)

static void expect_error(const char *query, const char *message) {
  assert_contains(assert_status(SQL(query), 2).err, message);
}

Test(sql_command, lists_what_there_is) {
  const char *text = assert_ok(HEAPLEDGER("sql", RECORDING)).out;
  for (Arguments word = ARGS("alloc_callsite_id", "stack_profile_frame", "live_at(", "AaBf"); *word;
       word++)
    assert_contains(text, *word);
}

Test(sql_command, a_table_is_aligned_and_safe_for_a_terminal) {
  cr_assert_str_eq(assert_ok(SQL("SELECT 5 n, 'é' t UNION SELECT 100, NULL; SELECT 0.5 x")).out,
                   "  n  t\n---  ----\n  5  é\n100  NULL\n\n  x\n---\n0.5\n");
  const char *text = assert_ok(SQL("SELECT name FROM metadata")).out;
  assert_contains(text, "\\x1b[31m");
  cr_assert(g_utf8_validate(text, -1, NULL));
}

Test(sql_command, csv_holds_no_formula) {
  EXPECT_ROWS("\"'=1+1 \x1b[31m\"\"red\"\", \xef\xbf\xbd\"", "SELECT name FROM metadata");
  EXPECT_ROWS("-1,-0.5,'-1,' @a,\"\",,0.30000000000000004,00FF",
              "SELECT -1, -0.5, '-1', ' @a', '', NULL, 0.1 + 0.2, x'00ff'");
}

Test(sql_command, json_keeps_types_and_every_column) {
  json_t *result =
      REPORT("sql", RECORDING, "SELECT 1 a, 'x' a, NULL \"q\"\"\", 9007199254740993 b");
  cr_expect_eq(integer_at(result, "rows.0.a"), 1);
  cr_expect_str_eq(string_at(result, "rows.0.a:1"), "x");
  cr_expect(json_is_null(json_at(result, "rows.0.q\"")));
  cr_expect_eq(integer_at(result, "rows.0.b"), 9007199254740993);
  cr_expect_str_eq(warnings_of(result), "");
}

Test(sql_command, json_keeps_every_digit_of_a_real) {
  json_t *result = REPORT("sql", RECORDING, "SELECT 0.1 + 0.2 a, 1e20 b, -1e999 c");
  cr_expect_eq(json_real_value(json_at(result, "rows.0.a")), 0.1 + 0.2);
  cr_expect_eq(json_real_value(json_at(result, "rows.0.b")), 1e20);
  cr_expect_str_eq(string_at(result, "rows.0.c"), "-Inf");
}

Test(sql_command, json_has_one_whole_object_for_each_statement) {
  const char *first = assert_ok(SQL("SELECT 1", "--json")).out;
  const char *second = assert_ok(SQL("SELECT 2", "--json")).out;
  cr_expect_str_eq(assert_ok(SQL("SELECT 1; SELECT 2", "--json")).out,
                   formatted("%s%s", first, second));
}

Test(sql_command, reads_a_script_as_people_save_it) {
  write_file("script",
             "\xef\xbb\xbf-- Sizes\r\n\r\ncreate VIEW big AS\r\n select * from Allocation "
             "where SIZE = 1001;\r\nSELECT size FROM big; -- Done\r\n");
  EXPECT_ROWS("1001", "--file=script");
}

Test(sql_command, a_query_may_open_with_a_comment) {
  EXPECT_ROWS("7", "-- Mine\n-- Too\nSELECT 7");
}

Test(sql_command, errors_name_the_cause) {
  expect_error("SELECT * FROM allocations", "Did you mean allocation?");
  expect_error("SELECT 1; SELECT a.sise FROM allocation a", "in statement 2: no such column");
  expect_error(" /* Nothing */ ", "empty");
  expect_error("SELECT live_at(1, 'nowhere')", "nowhere");
  expect_error("SELECT lifetime(1, 'growth', 'end')", "takes 2 moments, not 1");
  expect_error("SELECT lifetime(1, 'growth', 'end', 'start')", "in order");
  assert_contains(assert_status(HEAPLEDGER("sql", "absent"), 2).err, "absent");
}

Test(sql_command, a_query_writes_no_file) {
  expect_error("ATTACH 'made.db' AS made", "may not open files");
  expect_error("VACUUM INTO 'made.db'", "may not open files");
  expect_error("PRAGMA temp_store_directory = '.'", "change settings");
  expect_error("SELECT load_extension('made.db')", "not authorized");
  expect_error("DELETE FROM allocation", "may not be modified");
  expect_error("DROP TABLE allocation", "the recording's tables");
  cr_expect_eq(count_files("made*"), 0);
}

Test(sql_command, a_call_sites_function_is_never_an_inlined_standard_template) {
  EXPECT_ROWS("work",
              "SELECT callsite_function(alloc_callsite_id) FROM allocation WHERE size = 1002");
}

Test(sql_command, extracts_args) {
  EXPECT_ROWS("exited with status 0,", "SELECT extract_arg(arg_set_id, 'ending'), "
                                       "extract_arg(arg_set_id, 'absent') FROM process");
}
