#include "symbols/module.h"

#include "symbols/locate.h"
#include "symbols/names.h"
#include "symbols/symbol_table.h"

#include <string.h>

ModuleSymbols *module_symbols_new(Symbolizer *symbolizer, const ModuleIdentity *identity) {
  ModuleSymbols *module = g_new0(ModuleSymbols, 1);
  module->identity = *identity;
  module->identity.path = g_strdup(identity->path);
  module->identity.build_id = g_memdup2(identity->build_id, identity->build_id_bytes);
  module->symbolizer = symbolizer;
  module->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  module->symbol_names = g_hash_table_new(NULL, NULL);
  return module;
}

void module_symbols_free(ModuleSymbols *module) {
  g_clear_pointer(&module->debug_info, debug_info_close);
  g_clear_pointer(&module->functions, g_array_unref);
  g_clear_pointer(&module->variables, g_array_unref);
  elf_file_close(module->binary);
  elf_file_close(module->debug_file);
  g_hash_table_unref(module->frames);
  g_hash_table_unref(module->symbol_names);
  g_free((char *)module->identity.path);
  g_free((uint8_t *)module->identity.build_id);
  g_free(module);
}

static void warn(ModuleSymbols *module, const char *problem) {
  g_autofree char *path = g_utf8_make_valid(module->identity.path, -1);
  g_ptr_array_add(module->symbolizer->warnings, g_strdup_printf("%s %s", path, problem));
}

static void locate(ModuleSymbols *module) {
  if (module->located) return;
  module->located = true;
  const SymbolOptions *options = &module->symbolizer->options;
  bool changed = false;
  module->binary = locate_binary(options, &module->identity, &changed);
  if (module->binary && elf_file_has_dwarf(module->binary)) return;
  module->debug_file = locate_debug_file(options, &module->identity, module->binary);
  if (module->binary || module->debug_file) return;
  warn(module, changed ? "has changed since it was recorded, so its frames have no names. Point "
                         "--debug-dir or --sysroot at the recorded build."
                       : "is missing or unreadable, so its frames have no names. Point "
                         "--debug-dir or --sysroot at a copy.");
}

static GArray *read_symbols(ModuleSymbols *module, SymbolKind kind) {
  locate(module);
  GArray *table = range_index_new();
  if (module->debug_file) symbol_table_add(table, module->debug_file, kind);
  if (module->binary && table->len == 0) symbol_table_add(table, module->binary, kind);
  range_index_seal(table);
  return table;
}

static const char *symbol_name(ModuleSymbols *module, const Range *symbol) {
  const char *raw = symbol_raw_name(symbol);
  const char *known = g_hash_table_lookup(module->symbol_names, raw);
  if (known) return known;
  g_autofree char *name = name_of_symbol(raw);
  known = name_intern(module->symbolizer->strings, name);
  g_hash_table_insert(module->symbol_names, (char *)raw, (char *)known);
  return known;
}

const char *module_symbols_function(ModuleSymbols *module, uint64_t return_offset) {
  if (!module->functions) module->functions = read_symbols(module, SYMBOLS_OF_FUNCTIONS);
  const Range *symbol = symbol_table_find(module->functions, return_offset - 1);
  return symbol ? symbol_name(module, symbol) : NULL;
}

const char *module_symbols_variable(ModuleSymbols *module, uint64_t offset,
                                    uint64_t *offset_within) {
  if (!module->variables) module->variables = read_symbols(module, SYMBOLS_OF_VARIABLES);
  const Range *symbol = symbol_table_find(module->variables, offset);
  if (!symbol) return NULL;
  *offset_within = offset - symbol->start;
  return symbol_name(module, symbol);
}

static DebugInfo *debug_info_of(ModuleSymbols *module) {
  if (module->debug_info_tried) return module->debug_info;
  module->debug_info_tried = true;
  locate(module);
  const ElfFile *file = module->debug_file ? module->debug_file : module->binary;
  if (!file || !elf_file_has_dwarf(file)) return NULL;
  Symbolizer *symbolizer = module->symbolizer;
  module->debug_info = debug_info_open(file, &symbolizer->options, symbolizer->strings);
  if (!module->debug_info)
    warn(module, "has debug information that is unreadable or lacks its dwz file, so its frames "
                 "have no lines.");
  return module->debug_info;
}

static SourceFrames *resolve(ModuleSymbols *module, uint64_t return_offset) {
  SourceFrame outermost = {.function = module_symbols_function(module, return_offset)};
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
  DebugInfo *info = debug_info_of(module);
  if (info) debug_info_frames(info, return_offset - 1, outermost.function, found);
  if (found->len == 0) g_array_append_val(found, outermost);

  SourceFrames *frames = g_malloc(sizeof *frames + found->len * sizeof(SourceFrame));
  frames->count = found->len;
  memcpy(frames->frames, found->data, found->len * sizeof(SourceFrame));
  return frames;
}

const SourceFrames *module_symbols_frames(ModuleSymbols *module, uint64_t return_offset) {
  SourceFrames *frames = g_hash_table_lookup(module->frames, GSIZE_TO_POINTER(return_offset));
  if (frames) return frames;
  frames = resolve(module, return_offset);
  g_hash_table_insert(module->frames, GSIZE_TO_POINTER(return_offset), frames);
  return frames;
}
