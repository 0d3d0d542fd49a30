#include "pages/zone_table.h"

void zone_table_init(ZoneTable *table) {
  *table = (ZoneTable){.all = g_ptr_array_new_with_free_func(g_free),
                       .by_base = g_hash_table_new(NULL, NULL)};
}

void zone_table_clear(ZoneTable *table) {
  g_ptr_array_unref(table->all);
  g_hash_table_unref(table->by_base);
}

void zone_table_add(ZoneTable *table, void *zone) {
  g_ptr_array_add(table->all, zone);
  g_hash_table_insert(table->by_base, GSIZE_TO_POINTER(*(uint64_t *)zone / ZONE_BYTES), zone);
}

void zone_table_archive(ZoneTable *table, size_t zone_bytes, Archiver each, Archive *archive) {
  uint32_t count = archive_count(archive, table->all->len);
  if (archive->loading) {
    zone_table_clear(table);
    zone_table_init(table);
  }
  for (uint32_t i = 0; i < count && !archive->failed; i++) {
    void *zone = archive->loading ? g_malloc0(zone_bytes) : table->all->pdata[i];
    each(zone, archive);
    if (archive->loading) zone_table_add(table, zone);
  }
}
