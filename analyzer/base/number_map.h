/* A GHashTable from addresses to numbers, in which 0 stands for no entry. */
#ifndef HEAPLEDGER_BASE_NUMBER_MAP_H
#define HEAPLEDGER_BASE_NUMBER_MAP_H

#include "base/archive.h"

typedef struct {
  uint64_t address;
  int64_t number;
} NumberEntry;

static inline int64_t number_map_get(GHashTable *map, uint64_t address) {
  return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(map, GSIZE_TO_POINTER(address)));
}

void number_map_set(GHashTable *map, uint64_t address, int64_t number);

/* NumberEntry, in order of address. */
GArray *number_map_entries(GHashTable *map);

void number_map_archive(GHashTable *map, Archive *archive);

#endif
