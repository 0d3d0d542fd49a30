#include "index/tally.h"

#include "replay/bins.h"

DEFINE_SHAPE(counts_shape, Counts, 56, SAVED_AS(allocated, amount_shape),
             SAVED_AS(temporary, amount_shape), SAVED_AS(live, amount_shape), SAVED(unfreed));

GArray *tally_rows_new(void) { return g_array_new(false, false, sizeof(TallyRow)); }

Counts tally_rows_sum(const GArray *rows) {
  Counts sum = {0};
  FOR_EACH_ROW(row, rows) counts_add(&sum, &row->counts);
  return sum;
}

static void fold(GArray *rows, bool by_stack) {
  g_auto(Vector) kept_of_key = {0}; /* guint: one more than its row's index. */
  guint kept = 0;
  FOR_EACH_ROW(row, rows) {
    guint *place = VECTOR_AT(&kept_of_key, guint, by_stack ? row->bin.stack : row->bin.group);
    if (*place)
      counts_add(&tally_row(rows, *place - 1)->counts, &row->counts);
    else
      *tally_row(rows, (*place = ++kept) - 1) = *row;
  }
  g_array_set_size(rows, kept);
}

void tally_rows_fold_threads(GArray *rows) { fold(rows, false); }
void tally_rows_fold_stacks(GArray *rows) { fold(rows, true); }

void tally_rows_archive(GArray *rows, const Analysis *analysis, Archive *archive) {
  archive_array(archive, rows);
  FOR_EACH_ROW(row, rows) archive_require(archive, bin_is_sound(&row->bin, row->id, 1, analysis));
}

/* Makes room for each own bin, and returns how many there are. */
static uint32_t cover(Tally *tally, const Live *live) {
  uint32_t count = live_bin_limit(live) - tally->first;
  vector_reserve(&tally->counts, count, sizeof(Counts));
  return count;
}

GArray *tally_rows(Tally *tally, const Live *live) {
  uint32_t count = cover(tally, live);
  GArray *rows = g_array_set_size(array_reserve(tally_rows_new(), count), count);
  for (guint i = 0; i < rows->len; i++) {
    BinId id = tally->first + i;
    *tally_row(rows, i) =
        (TallyRow){id, *live_bin(live, id), ((const Counts *)tally->counts.items)[i]};
  }
  return rows;
}

void tally_archive(Tally *tally, const Live *live, Archive *archive) {
  uint32_t count = cover(tally, live);
  archive_shaped_rows(archive, tally->counts.items, count, counts_shape());
}
