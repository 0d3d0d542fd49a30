/* Columns, searches and series, against plain arrays. */
#include "harness/harness.h"
#include "index/levels.h"
#include "tables/search.h"

#include <signal.h>
#include <sys/resource.h>

enum { ROWS_ON_DISK = 3 << 20 };

Test(column, keeps_values_as_it_widens_and_moves_to_disk) {
  g_setenv("TMPDIR", scratch_directory(), TRUE);
  g_autoptr(GError) failure = NULL;
  Column column = {.failure = &failure};
  for (uint64_t row = 0; row < ROWS_ON_DISK; row++) column_set(&column, row, row * row);
  cr_assert(!failure && column.cells.in_file);
  cr_assert_eq(count_files("*"), 0);
  uint64_t wrong = 0;
  for (uint64_t row = 0; row < ROWS_ON_DISK; row++) wrong += column_get(&column, row) != row * row;
  cr_assert_eq(wrong, 0);
  cr_assert_eq(column_get(&column, UINT64_C(1) << 40), 0);
  column_clear(&column);
}

Test(column, lack_of_room_is_an_error) {
  signal(SIGXFSZ, SIG_IGN);
  cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
  g_autoptr(GError) failure = NULL;
  Column column = {.failure = &failure};
  for (uint64_t row = 0; row < ROWS_ON_DISK; row++) column_set(&column, row, UINT64_MAX);
  cr_assert(failure);
  assert_contains(failure->message, "TMPDIR");
  column_clear(&column);
}

Test(table, keeps_every_kind_of_value) {
  const TableSpec spec = {COLUMNS({"id", COLUMN_ROW_ID}, {"n", COLUMN_INTEGER}, {"x", COLUMN_REAL},
                                  {"t", COLUMN_TEXT})};
  g_autoptr(GError) failure = NULL;
  StringPool *strings = string_pool_new();
  Table *table = table_new(&spec, strings, &failure);
  const int64_t numbers[] = {0, -1, 255, INT64_MIN, INT64_C(1) << 40};
  for (size_t row = 0; row < G_N_ELEMENTS(numbers); row++)
    table_append(table,
                 CELLS(INTEGER(numbers[row]), REAL(numbers[row] / 2.0), TEXT(row ? "" : NULL)));
  for (size_t row = 0; row < G_N_ELEMENTS(numbers); row++) {
    cr_expect_eq(table_cell(table, 1, row).integer, numbers[row]);
    cr_expect_eq(table_cell(table, 2, row).real, numbers[row] / 2.0);
    cr_expect_eq(table_cell(table, 3, row).type, row ? CELL_TEXT : CELL_NULL);
  }
  table_free(table);
  string_pool_free(strings);
}

enum { ROWS = 40000, KEYS = 3, JITTER = 200 };

static void check_search(Table *table, int64_t key, int64_t low, int64_t high) {
  Search search;
  search_init(&search, table);
  if (key) search_require(&search, (Condition){.column = 0, .low = key, .high = key});
  search_require(&search, (Condition){.column = 1, .low = low, .high = INT64_MAX});
  search_require(&search, (Condition){.column = 1, .low = INT64_MIN, .high = high});
  search_start(&search, IN_TABLE_ORDER);
  for (uint64_t row = 0; row < ROWS; row++) {
    Cell time = table_cell(table, 1, row);
    if (time.type == CELL_NULL || time.integer < low || time.integer > high) continue;
    if (key && table_cell(table, 0, row).integer != key) continue;
    if (!search_next(&search) || search.row != row)
      cr_assert_fail("row %zu is missed", (size_t)row);
  }
  cr_assert_not(search_next(&search));
}

Test(search, finds_exactly_the_rows_in_a_range) {
  const TableSpec spec = {COLUMNS({"key", COLUMN_KEY}, {"time", COLUMN_INTEGER})};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GError) failure = NULL;
  Table *table = table_new(&spec, NULL, &failure);
  for (int row = 0; row < ROWS; row++) {
    int time = row - g_rand_int_range(random, 0, row % 997 ? JITTER : ROWS);
    table_append(table, CELLS(KEY(g_rand_int_range(random, 0, KEYS)),
                              row / 2000 % 4 == 3 ? NO_VALUE : INTEGER(time)));
  }
  for (int round = 0; round < 300; round++) {
    int low = g_rand_int_range(random, -JITTER, ROWS);
    check_search(table, round % (KEYS + 1), low,
                 low + g_rand_int_range(random, -1, 1 << round % 12));
  }
  table_free(table);
}

static void check_series(GRand *random, unsigned max_points, int values) {
  g_autoptr(GArray) given = g_array_new(FALSE, FALSE, sizeof(Reading));
  const SeriesKind kind = SPAN_SERIES(max_points / 3);
  g_auto(Series) series = series_new(&kind, 0);
  Reading point = {1000, 0};
  double highest = -G_MAXDOUBLE;
  for (int i = 0; i < values; i++) {
    point.time += (uint64_t)g_rand_int_range(random, 0, 3) << (i % 50 ? 0 : i % 23);
    point.value += g_rand_double_range(random, -1, 1);
    highest = MAX(highest, point.value);
    span_series_add(&series, point);
    g_array_append_val(given, point);
  }
  g_autoptr(GArray) kept = span_series_readings(&series, NULL);
  cr_assert_leq(kept->len, max_points);
  guint matched = 0;
  bool has_peak = false;
  for (guint i = 0; i < given->len && matched < kept->len; i++) {
    Reading original = g_array_index(given, Reading, i);
    Reading next = g_array_index(kept, Reading, matched);
    if (original.time != next.time || original.value != next.value) continue;
    matched++;
    has_peak |= next.value == highest;
  }
  cr_assert_eq(matched, kept->len, "a point is invented or out of order");
  cr_assert(has_peak);
  cr_assert_eq(g_array_index(kept, Reading, kept->len - 1).value, point.value);
}

Test(series, thinning_keeps_the_peak_the_end_and_the_order) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < 200; round++) check_series(random, 12 + round, 1 + round * 20);
}
