#include "base/number_map.h"

#include "base/order.h"

void number_map_set(GHashTable *map, uint64_t address, int64_t number) {
  if (number)
    g_hash_table_insert(map, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(number));
  else
    g_hash_table_remove(map, GSIZE_TO_POINTER(address));
}

static int by_address(const void *a, const void *b) {
  return ORDER_OF(((const NumberEntry *)a)->address, ((const NumberEntry *)b)->address);
}

static void append_entry(void *address, void *number, void *entries) {
  NumberEntry entry = {GPOINTER_TO_SIZE(address), (int64_t)GPOINTER_TO_SIZE(number)};
  g_array_append_val(entries, entry);
}

GArray *number_map_entries(GHashTable *map) {
  GArray *entries = g_array_new(false, false, sizeof(NumberEntry));
  g_hash_table_foreach(map, append_entry, entries);
  g_array_sort(entries, by_address);
  return entries;
}

void number_map_archive(GHashTable *map, Archive *archive) {
  g_autoptr(GArray) entries = number_map_entries(map);
  archive_array(archive, entries);
  if (!archive->loading) return;
  g_hash_table_remove_all(map);
  for (guint i = 0; i < entries->len; i++) {
    NumberEntry entry = g_array_index(entries, NumberEntry, i);
    number_map_set(map, entry.address, entry.number);
  }
}
