/* Something for each 64 MiB of address space that is in use, found in one load when it is the same
 * as a moment ago. A zone is as large as one of glibc's heaps, and aligned like it. */
#ifndef HEAPLEDGER_PAGES_ZONE_TABLE_H
#define HEAPLEDGER_PAGES_ZONE_TABLE_H

#include "common/format/glibc.h"

#include "base/archive.h"
#include "common/os/compiler.h"

enum { ZONE_BYTES = GLIBC_HEAP_BYTES, RECENT_ZONES = 64 };

/* The table's zones are structs that begin with their base address. */
typedef struct {
  GPtrArray *all; /* In the order of their creation. */
  GHashTable *by_base;
  uint64_t *recent[RECENT_ZONES];
} ZoneTable;

void zone_table_init(ZoneTable *table);
void zone_table_clear(ZoneTable *table);

/* Takes over a zone from g_malloc(), whose base is set. */
void zone_table_add(ZoneTable *table, void *zone);

/* Loading replaces the zones. */
void zone_table_archive(ZoneTable *table, size_t zone_bytes, Archiver each, Archive *archive);

static inline uint64_t zone_base(uint64_t address) { return address & -(uint64_t)ZONE_BYTES; }

/* The zone that holds `address`, or NULL. */
ALWAYS_INLINE void *zone_table_find(ZoneTable *table, uint64_t address) {
  uint64_t base = zone_base(address);
  uint64_t **recent = &table->recent[address / ZONE_BYTES % RECENT_ZONES];
  if (G_UNLIKELY(!*recent || **recent != base))
    *recent = g_hash_table_lookup(table->by_base, GSIZE_TO_POINTER(base / ZONE_BYTES));
  return *recent;
}

#endif
