/* Keeps what the files have said of a recording's frames, for the day when they are gone. */
#include "base/order.h"
#include "symbols/module.h"
#include "symbols/pack_writer.h"
#include "symbols/symbol_table.h"

#include <errno.h>
#include <unistd.h>

/* All frames of so small a file are looked up in a few milliseconds. */
enum { SMALL_FILE_BYTES = 2 << 20 };

void symbolizer_use_kept(Symbolizer *symbolizer, const char *directory) {
  g_autofree char *path = g_build_filename(directory, KEPT_FILE_NAME, NULL);
  Pack *pack = pack_open(path);
  if (pack) g_ptr_array_add(symbolizer->kept, pack);
}

/* NULL if a pack answers for it, or no file does. */
static const ElfFile *file_to_keep(ModuleSymbols *module) {
  return module_symbols_is_packed(module) ? NULL : module_symbols_file(module);
}

static bool has_resolved_lines(ModuleSymbols *module, uint64_t return_offset) {
  const SourceFrames *known = g_hash_table_lookup(module->frames, GSIZE_TO_POINTER(return_offset));
  return known && known->frames[0].file;
}

static bool has_news(ModuleSymbols *module) {
  const PackedModule *kept = module_symbols_kept(module);
  bool news = module->variables && module->variables->len > (kept ? kept->row->variables : 0);
  for (guint i = 0; i < module->recorded->len && !news; i++) {
    uint64_t offset = g_array_index(module->recorded, uint64_t, i);
    PackedAddress old;
    news = !packed_module_find(kept, offset, &old) ||
           (!old.rows->file && has_resolved_lines(module, offset));
  }
  return news && file_to_keep(module);
}

static void keep_address(PackWriter *writer, ModuleSymbols *module, bool has_lines,
                         uint64_t offset) {
  const ElfFile *file = module_symbols_file(module);
  if (has_lines && file->status.st_size <= SMALL_FILE_BYTES) module_symbols_frames(module, offset);
  const IndexedRange *symbol = module_symbols_symbol(module, offset);
  bool is_resolved = g_hash_table_contains(module->frames, GSIZE_TO_POINTER(offset));
  PackedAddress old;
  if (has_resolved_lines(module, offset))
    pack_add_address(writer, module, offset);
  else if (packed_module_find(module_symbols_kept(module), offset, &old) &&
           (old.rows->file || !symbol))
    pack_copy_calls(writer, &old);
  else
    pack_add_call(writer, offset, symbol ? symbol_raw_name(symbol) : NULL,
                  (SourceFrame){.line = has_lines && !is_resolved ? KEPT_LINES_UNREAD : 0});
}

static int compare_offsets(const void *a, const void *b) {
  return ORDER_OF(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void keep_module(PackWriter *writer, ModuleSymbols *module) {
  const PackedModule *kept = module_symbols_kept(module);
  for (uint32_t i = 0; kept && i < kept->row->frames; i++)
    module_symbols_note(module, kept->frames[i].return_offset);
  g_array_sort(module->recorded, compare_offsets);
  const uint64_t *offsets = (const uint64_t *)(void *)module->recorded->data;
  bool has_lines = module_symbols_has_debug_info(module);
  for (guint i = 0; i < module->recorded->len; i++)
    if (i == 0 || offsets[i] != offsets[i - 1]) keep_address(writer, module, has_lines, offsets[i]);
  if (module->variables || (kept && kept->row->variables) ||
      module_symbols_file(module)->status.st_size <= SMALL_FILE_BYTES)
    pack_add_variables(writer, module_symbols_variable_table(module));
  pack_add_module(writer, &module->identity);
}

static void copy_others(PackWriter *writer, const Pack *old, GHashTable *renewed) {
  GHashTableIter modules;
  g_hash_table_iter_init(&modules, pack_modules(old));
  for (void *key, *module; g_hash_table_iter_next(&modules, &key, &module);)
    if (!g_hash_table_contains(renewed, key)) pack_copy_module(writer, module);
}

void symbolizer_keep(Symbolizer *symbolizer, const char *directory, uid_t owner) {
  g_autofree char *path = g_build_filename(directory, KEPT_FILE_NAME, NULL);
  /* Whoever cannot read the owner's names would drop those of files that are gone. */
  if (geteuid() != owner && access(path, R_OK) != 0 && errno == EACCES) return;
  g_autoptr(GHashTable) renewed = g_hash_table_new(g_str_hash, g_str_equal);
  PackWriter *writer = pack_writer_new();
  GHashTableIter modules;
  g_hash_table_iter_init(&modules, symbolizer->modules);
  for (void *key, *module; g_hash_table_iter_next(&modules, &key, &module);) {
    if (!has_news(module)) continue;
    keep_module(writer, module);
    g_hash_table_add(renewed, key);
  }
  bool is_changed = g_hash_table_size(renewed) > 0, replaces = symbolizer->kept->len > 0;
  if (is_changed && replaces) copy_others(writer, symbolizer->kept->pdata[0], renewed);
  g_autoptr(GBytes) pack = pack_writer_finish(writer, NULL);
  if (is_changed) pack_save(pack, path, owner, replaces, NULL);
}
