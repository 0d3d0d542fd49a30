#include "symbols/symbolizer.h"

#include "symbols/debuginfod.h"
#include "symbols/module.h"

#include <string.h>

enum { STRING_BLOCK_BYTES = 64 * 1024 };

static guint hash_identity(const void *key) {
  return g_str_hash(((const ModuleIdentity *)key)->path);
}

static gboolean equal_identities(const void *left, const void *right) {
  const ModuleIdentity *a = left, *b = right;
  if (!g_str_equal(a->path, b->path) || a->build_id_bytes != b->build_id_bytes) return FALSE;
  if (a->build_id_bytes) return memcmp(a->build_id, b->build_id, a->build_id_bytes) == 0;
  return a->file_size == b->file_size && a->mtime_ns == b->mtime_ns;
}

Symbolizer *symbolizer_new(const SymbolOptions *options) {
  Symbolizer *symbolizer = g_new0(Symbolizer, 1);
  if (options)
    symbolizer->options = (SymbolOptions){.sysroot = g_strdup(options->sysroot),
                                          .debug_dirs = g_strdupv(options->debug_dirs),
                                          .debuginfod = options->debuginfod};
  symbolizer->strings = g_string_chunk_new(STRING_BLOCK_BYTES);
  symbolizer->modules = g_hash_table_new_full(hash_identity, equal_identities,
                                              (GDestroyNotify)module_symbols_free, NULL);
  symbolizer->warnings = g_ptr_array_new_with_free_func(g_free);
  const char *obstacle = symbolizer->options.debuginfod ? debuginfod_obstacle() : NULL;
  if (obstacle) g_ptr_array_add(symbolizer->warnings, g_strdup(obstacle));
  return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer) {
  if (!symbolizer) return;
  g_hash_table_unref(symbolizer->modules);
  g_ptr_array_unref(symbolizer->warnings);
  g_string_chunk_free(symbolizer->strings);
  g_free(symbolizer->options.sysroot);
  g_strfreev(symbolizer->options.debug_dirs);
  g_free(symbolizer);
}

ModuleSymbols *symbolizer_module(Symbolizer *symbolizer, const ModuleIdentity *identity) {
  ModuleSymbols *module = g_hash_table_lookup(symbolizer->modules, identity);
  if (module) return module;
  module = module_symbols_new(symbolizer, identity);
  g_hash_table_add(symbolizer->modules, module);
  return module;
}

const GPtrArray *symbolizer_warnings(const Symbolizer *symbolizer) { return symbolizer->warnings; }
