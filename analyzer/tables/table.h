/* A columnar table. To add one, define its TableSpec and list that in sql/catalog.c:
 *
 *   static bool build_pets(Storage *storage, GError **error) {
 *     table_append(storage_table(storage, &pet_table), CELLS(KEY(owner), TEXT(name), NO_VALUE));
 *     return true;
 *   }
 *   const TableSpec pet_table = {"pet", "Who keeps what", build_pets,
 *       COLUMNS({"id", COLUMN_ROW_ID}, {"upid", COLUMN_KEY}, {"name", COLUMN_TEXT},
 *               {"age", COLUMN_INTEGER})};
 */
#ifndef HEAPLEDGER_TABLES_TABLE_H
#define HEAPLEDGER_TABLES_TABLE_H

#include "tables/column.h"
#include "tables/string_pool.h"

typedef struct Storage Storage;
typedef struct TableWalk TableWalk;

typedef enum {
  COLUMN_INTEGER,
  COLUMN_ROW_ID, /* The row's number, from 1. It is not stored, and takes no cell. */
  COLUMN_ID,     /* A key that no two rows share. */
  COLUMN_KEY,    /* An id of some table's, so positive and small: rows can be sorted by counting. */
  COLUMN_REAL,
  COLUMN_TEXT,
} ColumnKind;

typedef struct {
  const char *name;
  ColumnKind kind;
} ColumnSpec;

typedef enum {
  TABLE_HAS_ARGS = 1,     /* Its builder calls args_add(). */
  TABLE_LAZY_COLUMNS = 2, /* Its walk fills only table_missing_columns(), and may run again. */
  TABLE_LARGE = 4,        /* It may have a row for each block. A hint for planning joins. */
} TableFlags;

typedef struct {
  const char *name;
  const char *description;
  /* Fills it from the index, once, when a query first needs it. Tables that have the same builder
   * are filled by one call. NULL if its walk does it all. */
  bool (*build)(Storage *storage, GError **error);
  const ColumnSpec *columns; /* At most 63, and then one with no name. */
  unsigned flags;            /* TableFlags */
  const TableWalk *walk;     /* For what only the events tell, or NULL. See tables/storage.h. */
} TableSpec;

#define COLUMNS(...) .columns = ((const ColumnSpec[]){__VA_ARGS__, {NULL, COLUMN_INTEGER}})

/* A bit for each column. */
typedef uint64_t ColumnSet;
#define COLUMN_BIT(index) (UINT64_C(1) << (index))
#define ALL_COLUMNS UINT64_MAX

/* What a column stores for a value. 0 is NULL, so that a column of NULLs takes no room. */
typedef uint64_t Stored;
enum { STORED_NULL = 0 };

/* NULL takes the place of one value: INT64_MAX is stored as one less. */
static inline Stored stored_integer(int64_t value) {
  return (uint64_t)value + (value >= 0 && value < INT64_MAX);
}

static inline int64_t integer_of(Stored stored) {
  return (int64_t)(stored - ((int64_t)stored > 0));
}

typedef struct ColumnLookups ColumnLookups;

typedef struct {
  const TableSpec *spec;
  StringPool *strings;
  size_t column_count;
  Column *columns;
  ColumnLookups *lookups; /* For each column. See tables/search.h. */
  uint64_t rows;
  ColumnSet wanted, built;
} Table;

typedef struct {
  enum { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT } type;
  union {
    int64_t integer;
    double real;
    const char *text;
  };
} Cell;

#define NO_VALUE ((Cell){.type = CELL_NULL})
#define INTEGER(value) ((Cell){.type = CELL_INTEGER, .integer = (int64_t)(value)})
#define REAL(value) ((Cell){.type = CELL_REAL, .real = (value)})
#define TEXT(value) cell_text(value) /* Copied. NULL gives NULL. */
#define KEY(value) cell_key(value)   /* 0 gives NULL. */
/* Expands to the two arguments `cells, count`. */
#define CELLS(...) (const Cell[]){__VA_ARGS__}, sizeof((Cell[]){__VA_ARGS__}) / sizeof(Cell)

static inline Cell cell_key(uint64_t key) { return key ? INTEGER(key) : NO_VALUE; }

static inline Cell cell_text(const char *text) {
  return text ? (Cell){.type = CELL_TEXT, .text = text} : NO_VALUE;
}

/* A failure to store something is noted in `*failure`. */
Table *table_new(const TableSpec *spec, StringPool *strings, GError **failure);
void table_free(Table *table);

/* Takes a cell for each stored column, in order. Those left out at the end are NULL. Returns the
 * row's id. */
uint64_t table_append(Table *table, const Cell *cells, size_t count);

/* The same for the row with that id. Rows may come in any order. */
void table_put(Table *table, uint64_t id, const Cell *cells, size_t count);

static inline ColumnSet table_missing_columns(const Table *table) {
  return table->wanted & ~table->built;
}

/* `row` is from 0. */
static inline Stored table_stored(const Table *table, size_t column, uint64_t row) {
  if (table->spec->columns[column].kind == COLUMN_ROW_ID) return stored_integer((int64_t)row + 1);
  return column_get(&table->columns[column], row);
}

Cell table_cell(const Table *table, size_t column, uint64_t row);

#endif
