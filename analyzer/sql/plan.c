/* A plan is two characters for each constraint: its column and its relation. */
#include "sql/plan.h"

enum { FIRST_COLUMN = '0', STEP_CHARACTERS = 2 };
typedef enum {
  EQUAL = '=',
  SAME = '~', /* IS */
  ABOVE = '>',
  FROM = '[',
  BELOW = '<',
  UP_TO = ']',
  IS_NULL = '0',
  NOT_NULL = '1'
} Relation;

static Relation relation_of(unsigned char sqlite_operator) {
  switch (sqlite_operator) {
  case SQLITE_INDEX_CONSTRAINT_EQ: return EQUAL;
  case SQLITE_INDEX_CONSTRAINT_IS: return SAME;
  case SQLITE_INDEX_CONSTRAINT_GT: return ABOVE;
  case SQLITE_INDEX_CONSTRAINT_GE: return FROM;
  case SQLITE_INDEX_CONSTRAINT_LT: return BELOW;
  case SQLITE_INDEX_CONSTRAINT_LE: return UP_TO;
  case SQLITE_INDEX_CONSTRAINT_ISNULL: return IS_NULL;
  case SQLITE_INDEX_CONSTRAINT_ISNOTNULL: return NOT_NULL;
  default: return 0;
  }
}

static bool takes_value(Relation relation) { return relation != IS_NULL && relation != NOT_NULL; }

static bool is_equality(Relation relation) { return relation == EQUAL || relation == SAME; }

static bool is_unique(ColumnKind kind) { return kind == COLUMN_ROW_ID || kind == COLUMN_ID; }

static bool can_search(const Table *table, sqlite3_index_info *info, int index) {
  const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
  Relation relation = relation_of(constraint->op);
  if (!constraint->usable || constraint->iColumn < 0 || !relation) return false;
  ColumnKind kind = table->spec->columns[constraint->iColumn].kind;
  if (kind != COLUMN_TEXT || !takes_value(relation)) return kind != COLUMN_REAL;
  return is_equality(relation) &&
         sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") == 0;
}

/* Guesses, since counting would need a replay. They only have to make the planner read the largest
 * table once and look up the others by id. */
static double guess_rows(const Table *table) {
  enum { LARGE_TABLE_ROWS = 10000000, USUAL_ROWS = 10000 };
  return table->spec->flags & TABLE_LARGE ? LARGE_TABLE_ROWS : USUAL_ROWS;
}

static double guess_share(ColumnKind kind, Relation relation) {
  static const double EQUAL_SHARE = 0.001;
  static const double RANGE_SHARE = 0.1;
  if (is_equality(relation)) return is_unique(kind) ? 0 : EQUAL_SHARE;
  return takes_value(relation) ? RANGE_SHARE : 1;
}

/* Sorting by a key takes two passes over its column, where SQLite would sort whole rows. */
static int choose_order(const Table *table, sqlite3_index_info *info, bool reads_most_rows) {
  if (info->nOrderBy != 1 || info->aOrderBy->desc || info->aOrderBy->iColumn < 0)
    return IN_TABLE_ORDER;
  int column = info->aOrderBy->iColumn;
  ColumnKind kind = table->spec->columns[column].kind;
  bool by_key = kind == COLUMN_KEY && reads_most_rows;
  info->orderByConsumed = kind == COLUMN_ROW_ID || by_key;
  return by_key ? column : IN_TABLE_ORDER;
}

int plan_choose(const Table *table, sqlite3_index_info *info) {
  char steps[STEP_CHARACTERS * MAX_CONDITIONS + 1] = "";
  int count = 0;
  int values = 0;
  double rows = guess_rows(table);
  for (int i = 0; i < info->nConstraint && count < MAX_CONDITIONS; i++) {
    if (!can_search(table, info, i)) continue;
    int column = info->aConstraint[i].iColumn;
    Relation relation = relation_of(info->aConstraint[i].op);
    steps[STEP_CHARACTERS * count] = (char)(FIRST_COLUMN + column);
    steps[STEP_CHARACTERS * count++ + 1] = relation;
    if (takes_value(relation)) info->aConstraintUsage[i].argvIndex = ++values;
    rows = MAX(rows * guess_share(table->spec->columns[column].kind, relation), 1);
  }
  info->idxNum = choose_order(table, info, values == 0);
  info->idxStr = sqlite3_mprintf("%s", steps);
  info->needToFreeIdxStr = true;
  info->estimatedRows = (sqlite3_int64)rows;
  info->estimatedCost = rows;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void match_nothing(Condition *condition) {
  condition->low = 1;
  condition->high = 0;
}

static void bound_text(Condition *condition, const Table *table, sqlite3_value *value) {
  StringId id = 0;
  if (sqlite3_value_type(value) != SQLITE_TEXT) return;
  if (string_pool_find(table->strings, (const char *)sqlite3_value_text(value) ?: "", &id))
    condition->low = condition->high = id;
  else
    match_nothing(condition);
}

static void bound_integer(Condition *condition, Relation relation, sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return;
  /* A real is cut towards 0, and the bound then takes in the integer that it was cut to. */
  int64_t bound = sqlite3_value_int64(value);
  bool exact = type == SQLITE_INTEGER && bound > INT64_MIN && bound < INT64_MAX;
  if (relation != BELOW && relation != UP_TO) condition->low = bound + (exact && relation == ABOVE);
  if (relation != ABOVE && relation != FROM) condition->high = bound - (exact && relation == BELOW);
}

static void bound(Condition *condition, const Table *table, Relation relation,
                  sqlite3_value *value) {
  bool is_null = sqlite3_value_type(value) == SQLITE_NULL;
  if (is_null && relation == SAME)
    condition->is_null = true;
  else if (is_null)
    match_nothing(condition);
  else if (table->spec->columns[condition->column].kind == COLUMN_TEXT)
    bound_text(condition, table, value);
  else
    bound_integer(condition, relation, value);
}

void plan_start(Search *search, Table *table, int order, const char *steps,
                sqlite3_value **values) {
  search_init(search, table);
  for (const char *step = steps; *step; step += STEP_CHARACTERS) {
    Relation relation = (Relation)step[1];
    Condition condition = {.column = (size_t)(step[0] - FIRST_COLUMN),
                           .is_null = relation == IS_NULL,
                           .low = INT64_MIN,
                           .high = INT64_MAX};
    if (takes_value(relation)) bound(&condition, table, relation, *values++);
    search_require(search, condition);
  }
  search_start(search, order);
}
