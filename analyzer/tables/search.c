#include "tables/search.h"

#include "common/os/compiler.h"

/* Building an index costs about as much as reading the column this often. */
enum { SEARCHES_BEFORE_LOOKUP = 3 };

void column_lookups_clear(ColumnLookups *lookups) {
  g_clear_pointer(&lookups->index, row_index_free);
  g_clear_pointer(&lookups->bounds, run_bounds_free);
}

void search_init(Search *search, Table *table) {
  search->table = table;
  search->condition_count = 0;
  search->index = NULL;
  search->at = 0;
  search->end = table->rows;
}

static void require_ids(Search *search, const Condition *ids) {
  if (ids->low > 0) search->at = MAX(search->at, (uint64_t)ids->low - 1);
  search->end = ids->is_null || ids->high < 0 ? 0 : MIN(search->end, (uint64_t)ids->high);
}

static Condition *find_range(Search *search, size_t column) {
  for (size_t i = 0; i < search->condition_count; i++)
    if (search->conditions[i].column == column && !search->conditions[i].is_null)
      return &search->conditions[i];
  return NULL;
}

void search_require(Search *search, Condition condition) {
  if (search->table->spec->columns[condition.column].kind == COLUMN_ROW_ID)
    require_ids(search, &condition);
  Condition *same = find_range(search, condition.column);
  if (same && !condition.is_null) {
    condition.low = MAX(condition.low, same->low);
    condition.high = MIN(condition.high, same->high);
    *same = condition;
  } else {
    search->conditions[search->condition_count++] = condition;
  }
  if (!condition.is_null && condition.low > condition.high) search->end = 0;
}

static const RowIndex *index_of(Table *table, size_t column) {
  ColumnLookups *lookups = &table->lookups[column];
  if (!lookups->index) lookups->index = row_index_new(table, column);
  return lookups->index;
}

/* Takes the condition's group of rows if that is the smallest choice so far. */
static void consider_index(Search *search, const Condition *condition, uint64_t *fewest) {
  const RowIndex *index = index_of(search->table, condition->column);
  uint64_t first = 0;
  uint64_t end = 0;
  row_index_find(index, condition->is_null ? STORED_NULL : stored_integer(condition->low), &first,
                 &end);
  if (end - first >= *fewest) return;
  *fewest = end - first;
  search->index = index;
  search->at = first;
  search->end = end;
}

static void use_lookups(Search *search) {
  Table *table = search->table;
  uint64_t fewest = search->end - search->at;
  for (size_t i = 0; i < search->condition_count; i++) {
    Condition *condition = &search->conditions[i];
    ColumnLookups *lookups = &table->lookups[condition->column];
    if (table->spec->columns[condition->column].kind == COLUMN_ROW_ID) continue;
    if (lookups->searches < SEARCHES_BEFORE_LOOKUP) {
      lookups->searches++;
    } else if (condition->is_null || condition->low == condition->high) {
      consider_index(search, condition, &fewest);
    } else {
      if (!lookups->bounds) lookups->bounds = run_bounds_new(table, condition->column);
      condition->bounds = lookups->bounds;
    }
  }
}

void search_start(Search *search, int order) {
  enum { FEW_ROWS = 16 };
  if (search->at >= search->end) return;
  if (order != IN_TABLE_ORDER) {
    search->index = index_of(search->table, (size_t)order);
    search->at = 0;
    search->end = search->table->rows;
  } else if (search->end - search->at > FEW_ROWS) {
    use_lookups(search);
  }
}

static bool meets(const Table *table, const Condition *condition, uint64_t row) {
  Stored stored = table_stored(table, condition->column, row);
  if (stored == STORED_NULL || condition->is_null)
    return stored == STORED_NULL && condition->is_null;
  return integer_of(stored) >= condition->low && integer_of(stored) <= condition->high;
}

static bool meets_all(const Search *search, uint64_t row) {
  for (size_t i = 0; i < search->condition_count; i++)
    if (!meets(search->table, &search->conditions[i], row)) return false;
  return true;
}

/* The first row after a failed `row` that the bounds do not rule out with it. */
static uint64_t next_possible_row(const Search *search, uint64_t row) {
  uint64_t next = row + 1;
  for (size_t i = 0; i < search->condition_count; i++) {
    const Condition *condition = &search->conditions[i];
    if (!condition->bounds) continue;
    uint64_t end = run_bounds_skip(condition->bounds, row, condition->low, condition->high);
    next = MAX(next, end);
  }
  return next;
}

static uint64_t row_at(const Search *search, uint64_t place) {
  return column_get(&search->index->rows, place);
}

/* Moves to the group's first row from `row` on. It gallops, since that is usually near. */
static void seek_in_group(Search *search, uint64_t row) {
  uint64_t step = 1;
  while (search->at < search->end && row_at(search, search->at) < row) {
    bool passes = search->at + step < search->end && row_at(search, search->at + step) < row;
    search->at += passes ? step : step == 1;
    step = passes ? 2 * step : MAX(step / 2, 1);
  }
}

/* A group's rows lie far apart, so each would otherwise wait for memory. GCC drops a call of a
 * function that only prefetches, unless it is inlined first. */
ALWAYS_INLINE void prefetch_ahead(const Search *search) {
  enum { ROWS_AHEAD = 16 };
  if (search->end - search->at <= ROWS_AHEAD) return;
  const Table *table = search->table;
  uint64_t row = row_at(search, search->at + ROWS_AHEAD);
  for (ColumnSet left = table->wanted & (COLUMN_BIT(table->column_count) - 1); left;
       left &= left - 1)
    column_prefetch(&table->columns[__builtin_ctzll(left)], row);
}

static bool next_in_index(Search *search) {
  while (search->at < search->end) {
    prefetch_ahead(search);
    search->row = row_at(search, search->at++);
    if (meets_all(search, search->row)) return true;
    uint64_t next = next_possible_row(search, search->row);
    if (next > search->row + 1) seek_in_group(search, next);
  }
  return false;
}

static bool next_in_table(Search *search) {
  while (search->at < search->end && !meets_all(search, search->at))
    search->at = next_possible_row(search, search->at);
  search->row = search->at++;
  return search->row < search->end;
}

bool search_next(Search *search) {
  return search->index ? next_in_index(search) : next_in_table(search);
}
