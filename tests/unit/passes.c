/* How often SQL and the exports read the events, once the index is there. */
#include "export/export.h"
#include "harness/trace_builder.h"
#include "index/index.h"
#include "sql/database.h"

enum { BLOCKS = 1000 };

static uint64_t steps_of_a_pass;

/* The parent has a mark, and the child has none. */
static void write_and_index(void) {
  Trace *parent = trace_begin((TraceHeader){.pid = 10});
  trace_stack(parent, STACK(2, 3));
  for (uint64_t i = 1; i <= BLOCKS; i++) trace_allocate(parent, i * 16, i);
  trace_mark(parent, "ready");
  Trace *child = trace_begin((TraceHeader){.pid = 11, .forked_from = parent});
  for (uint64_t i = 1; i <= BLOCKS; i++) trace_free(child, i * 16);
  trace_end(child);
  trace_end(parent);
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  index_update(analysis, NULL);
  steps_of_a_pass = analysis->replayed_steps;
}

TestSuite(passes, .init = write_and_index);

static void ignore_columns(void *self G_GNUC_UNUSED, sqlite3_stmt *statement G_GNUC_UNUSED) {}

static bool ignore_row(void *self G_GNUC_UNUSED, sqlite3_stmt *statement G_GNUC_UNUSED) {
  return true;
}

static uint64_t steps_of_query(const char *query) {
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  g_autoptr(Database) database = database_open(analysis, NULL, NULL);
  RowSink sink = {.begin = ignore_columns, .row = ignore_row};
  cr_assert(database_run(database, query, &sink, NULL), "%s", query);
  return analysis->replayed_steps;
}

Test(passes, the_small_tables_take_none) {
  for (Arguments table =
           ARGS("process", "thread", "stats", "heap", "category", "metadata", "counter", "track",
                "heap_profile_allocation", "stack_profile_callsite", "stack_profile_symbol");
       *table; table++)
    cr_expect_eq(steps_of_query(formatted("SELECT * FROM %s", *table)), 0, "%s", *table);
  cr_expect_eq(steps_of_query("SELECT moment_ts('peak'), moment_event('ready'), trace_end()"), 0);
}

Test(passes, the_tables_of_a_statement_share_one) {
  cr_expect_eq(steps_of_query("SELECT size, name FROM allocation, slice"), steps_of_a_pass);
}

Test(passes, slices_skip_the_processes_that_have_none) {
  cr_expect_leq(steps_of_query("SELECT * FROM slice"), steps_of_a_pass - BLOCKS);
}

Test(passes, pprof_and_folded_stacks_take_none) {
  g_autoptr(Analysis) analysis = index_open(ARGS(RECORDING), NULL, NULL);
  g_autoptr(OutputFile) output = output_file_open("out", NULL);
  Export export = {analysis, output, .by = MEASURE_PEAK};
  cr_assert(pprof_format.write(&export, NULL) && folded_format.write(&export, NULL));
  cr_expect_eq(analysis->replayed_steps, 0);
}
