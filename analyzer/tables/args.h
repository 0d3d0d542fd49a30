/* The `args` table: sets of keys and values that other tables' rows point to. */
#ifndef HEAPLEDGER_TABLES_ARGS_H
#define HEAPLEDGER_TABLES_ARGS_H

#include "tables/storage.h"

typedef struct {
  const char *key;
  Cell value; /* A NULL one is left out. */
} Arg;

/* Expands to the two arguments `args, count`. */
#define ARG_SET(...) (const Arg[]){__VA_ARGS__}, sizeof((Arg[]){__VA_ARGS__}) / sizeof(Arg)

extern const TableSpec args_table;

/* Returns the new set's id. Only for the builder of a table with TABLE_HAS_ARGS. */
uint64_t args_add(Storage *storage, const Arg *args, size_t count);

/* NULL if there is no such set or key. */
bool args_find(Storage *storage, uint64_t set, const char *key, Cell *value, GError **error);

#endif
