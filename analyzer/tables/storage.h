/* The tables of one analysis. Each is built when it is first needed, and lasts until the end. */
#ifndef HEAPLEDGER_TABLES_STORAGE_H
#define HEAPLEDGER_TABLES_STORAGE_H

#include "analysis/moment.h"
#include "replay/walk.h"
#include "tables/table.h"

typedef struct Callsites Callsites;

struct Storage {
  Analysis *analysis;
  const Moment *at;  /* The one moment of the memory snapshots, or NULL for the usual ones. */
  GPtrArray *tables; /* Table *, in the order of their specs. */
  StringPool *strings;
  GError *failure; /* Once a table could not be built or stored, nothing more can be. */

  /* What builders share. */
  Callsites *callsites; /* See tables/callsites.h. */
  Column arg_set_ends;  /* See tables/args.h. */
  uint64_t arg_sets;    /* How many there are. */
};

/* The walks that are wanted share one pass over the events, after the builders. Tables that have
 * the same walk are filled by one. */
struct TableWalk {
  ColumnSet columns; /* Those that it fills. */
  Walker (*start)(Storage *storage);
  bool (*finish)(Storage *storage, void *self, GError **error); /* Frees the walker's `self`. */
};

/* `specs` ends with NULL. */
Storage *storage_new(Analysis *analysis, const TableSpec *const *specs);
void storage_free(Storage *storage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Storage, storage_free)

/* As it is, built or not. */
Table *storage_table(const Storage *storage, const TableSpec *spec);

/* Notes that the columns will be needed, so that one pass can serve a whole statement. */
void table_want(Table *table, ColumnSet columns);

/* Builds all that is wanted. */
bool storage_build_wanted(Storage *storage, GError **error);

/* Builds one table now. A builder may call it for a table that it depends on. */
bool storage_build(Storage *storage, Table *table, ColumnSet columns, GError **error);

#endif
