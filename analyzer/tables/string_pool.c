#include "tables/string_pool.h"

struct StringPool {
  GStringChunk *bytes;
  GPtrArray *texts; /* By id. */
  GHashTable *ids;  /* By text. */
};

StringPool *string_pool_new(void) {
  enum { CHUNK_BYTES = 1 << 16 };
  StringPool *pool = g_new(StringPool, 1);
  *pool = (StringPool){.bytes = g_string_chunk_new(CHUNK_BYTES),
                       .texts = g_ptr_array_new(),
                       .ids = g_hash_table_new(g_str_hash, g_str_equal)};
  string_pool_add(pool, "");
  return pool;
}

void string_pool_free(StringPool *pool) {
  g_hash_table_unref(pool->ids);
  g_ptr_array_unref(pool->texts);
  g_string_chunk_free(pool->bytes);
  g_free(pool);
}

bool string_pool_find(const StringPool *pool, const char *text, StringId *id) {
  void *value = NULL;
  bool found = g_hash_table_lookup_extended(pool->ids, text, NULL, &value);
  *id = GPOINTER_TO_UINT(value);
  return found;
}

StringId string_pool_add(StringPool *pool, const char *text) {
  StringId id = 0;
  if (string_pool_find(pool, text, &id)) return id;
  if (!g_utf8_validate(text, -1, NULL)) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return string_pool_add(pool, valid);
  }
  char *copy = g_string_chunk_insert(pool->bytes, text);
  g_hash_table_insert(pool->ids, copy, GUINT_TO_POINTER(pool->texts->len));
  g_ptr_array_add(pool->texts, copy);
  return pool->texts->len - 1;
}

const char *string_pool_text(const StringPool *pool, StringId id) { return pool->texts->pdata[id]; }
