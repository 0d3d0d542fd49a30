#include "symbols/symbolizer.h"

#include "symbols/debuginfod.h"
#include "symbols/identity.h"
#include "symbols/module.h"
#include "symbols/names.h"

enum { STRING_BLOCK_BYTES = 64 * 1024 };

Symbolizer *symbolizer_new(const SymbolOptions *options) {
  Symbolizer *symbolizer = g_new0(Symbolizer, 1);
  if (options)
    symbolizer->options = (SymbolOptions){.sysroot = g_strdup(options->sysroot),
                                          .debug_dirs = g_strdupv(options->debug_dirs),
                                          .debuginfod = options->debuginfod};
  symbolizer->strings = g_string_chunk_new(STRING_BLOCK_BYTES);
  symbolizer->modules =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)module_symbols_free);
  symbolizer->packs = g_ptr_array_new_with_free_func((GDestroyNotify)pack_close);
  symbolizer->kept = g_ptr_array_new_with_free_func((GDestroyNotify)pack_close);
  symbolizer->pack_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  symbolizer->options.recordings = symbolizer->pack_dirs;
  symbolizer->warnings = g_ptr_array_new_with_free_func(g_free);
  const char *obstacle = symbolizer->options.debuginfod ? debuginfod_obstacle() : NULL;
  if (obstacle) g_ptr_array_add(symbolizer->warnings, g_strdup(obstacle));
  return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer) {
  if (!symbolizer) return;
  g_hash_table_unref(symbolizer->modules);
  g_ptr_array_unref(symbolizer->packs);
  g_ptr_array_unref(symbolizer->kept);
  g_hash_table_unref(symbolizer->pack_dirs);
  g_ptr_array_unref(symbolizer->warnings);
  g_string_chunk_free(symbolizer->strings);
  g_free(symbolizer->options.sysroot);
  g_strfreev(symbolizer->options.debug_dirs);
  g_free(symbolizer);
}

void symbolizer_warn(Symbolizer *symbolizer, const char *path, const char *problem) {
  g_autofree char *name = g_utf8_make_valid(path, -1);
  g_ptr_array_add(symbolizer->warnings, g_strconcat(name, " ", problem, NULL));
}

void symbolizer_use_pack(Symbolizer *symbolizer, const char *directory) {
  if (!g_hash_table_add(symbolizer->pack_dirs, g_strdup(directory))) return;
  symbolizer_use_kept(symbolizer, directory);
  g_autofree char *path = g_build_filename(directory, PACK_FILE_NAME, NULL);
  if (!g_file_test(path, G_FILE_TEST_EXISTS)) return;
  Pack *pack = pack_open(path);
  if (pack)
    g_ptr_array_add(symbolizer->packs, pack);
  else
    symbolizer_warn(symbolizer, path,
                    "is unreadable, damaged or from a later version, so it was ignored.");
}

ModuleSymbols *symbolizer_module(Symbolizer *symbolizer, const ModuleIdentity *identity) {
  g_autofree char *key = module_identity_key(identity);
  ModuleSymbols *module = g_hash_table_lookup(symbolizer->modules, key);
  if (module) return module;
  module = module_symbols_new(symbolizer, identity);
  g_hash_table_insert(symbolizer->modules, g_steal_pointer(&key), module);
  return module;
}

const char *symbolizer_intern(Symbolizer *symbolizer, const char *text) {
  return name_intern(symbolizer->strings, text);
}

const GPtrArray *symbolizer_warnings(const Symbolizer *symbolizer) { return symbolizer->warnings; }
