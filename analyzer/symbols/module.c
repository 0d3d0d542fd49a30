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
  module->packed = g_ptr_array_new();
  return module;
}

void module_symbols_free(ModuleSymbols *module) {
  g_clear_pointer(&module->debug_info, debug_info_close);
  g_clear_pointer(&module->functions, g_array_unref);
  g_clear_pointer(&module->variables, g_array_unref);
  elf_file_close(module->binary);
  elf_file_close(module->debug_file);
  g_ptr_array_unref(module->packed);
  g_hash_table_unref(module->frames);
  g_hash_table_unref(module->symbol_names);
  g_free((char *)module->identity.path);
  g_free((uint8_t *)module->identity.build_id);
  g_free(module);
}

static void search_files(ModuleSymbols *module) {
  if (module->located) return;
  module->located = true;
  const SymbolOptions *options = &module->symbolizer->options;
  bool changed = false;
  module->binary = locate_binary(options, &module->identity, &changed);
  if (module->binary && elf_file_has_dwarf(module->binary)) return;
  module->debug_file = locate_debug_file(options, &module->identity, module->binary);
  if (module->binary || module->debug_file) return;
  module->problem = changed ? "has changed since it was recorded, so its frames have no names. "
                              "Point --debug-dir or --sysroot at the recorded build."
                            : "is missing or unreadable, so its frames have no names. "
                              "Point --debug-dir or --sysroot at a copy.";
}

/* For a query that no pack answers. Returns the file with the most to say, or NULL. */
static const ElfFile *require_file(ModuleSymbols *module) {
  search_files(module);
  if (module->problem)
    symbolizer_warn(module->symbolizer, module->identity.path, g_steal_pointer(&module->problem));
  return module->debug_file ? module->debug_file : module->binary;
}

/* A pack comes before this machine's files, unless the user said where to find better ones. */
static bool prefers_files(ModuleSymbols *module) {
  const SymbolOptions *options = &module->symbolizer->options;
  if (!options->sysroot && !options->debug_dirs && !options->debuginfod) return false;
  search_files(module);
  return module->debug_file || (module->binary && elf_file_has_dwarf(module->binary));
}

static const GPtrArray *packed_parts(ModuleSymbols *module) {
  const GPtrArray *packs = module->symbolizer->packs;
  for (; module->packs_seen < packs->len; module->packs_seen++) {
    const PackedModule *part =
        pack_find_module(packs->pdata[module->packs_seen], &module->identity);
    if (part && !prefers_files(module)) g_ptr_array_add(module->packed, (void *)part);
  }
  return module->packed;
}

/* What a pack says about one address. */
typedef struct {
  const PackedModule *part;
  const PackFrame *rows;
  size_t count;
} PackedAddress;

static bool find_packed(ModuleSymbols *module, uint64_t return_offset, PackedAddress *found) {
  const GPtrArray *parts = packed_parts(module);
  for (guint i = 0; i < parts->len; i++) {
    found->part = parts->pdata[i];
    found->rows = packed_module_frames(found->part, return_offset, &found->count);
    if (found->rows) return true;
  }
  return false;
}

static const char *packed_name(ModuleSymbols *module, const PackedAddress *packed, uint32_t text) {
  return name_intern(module->symbolizer->strings, packed_module_text(packed->part, text));
}

bool module_symbols_available(ModuleSymbols *module) {
  return packed_parts(module)->len > 0 || require_file(module);
}

bool module_symbols_knows(ModuleSymbols *module, uint64_t return_offset) {
  PackedAddress packed;
  return find_packed(module, return_offset, &packed) || require_file(module);
}

static GArray *unpack_variables(const PackedModule *part) {
  GArray *table = range_index_new();
  for (uint32_t i = 0; i < part->row->variables; i++) {
    const PackVariable *row = &part->variables[i];
    range_index_add(table, row->offset, row->offset + row->bytes,
                    (uintptr_t)packed_module_text(part, row->name));
  }
  range_index_seal(table);
  return table;
}

static GArray *read_symbols(ModuleSymbols *module, SymbolKind kind) {
  require_file(module);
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
  PackedAddress packed;
  if (find_packed(module, return_offset, &packed))
    return packed_name(module, &packed, packed.rows->symbol);
  if (!module->functions) module->functions = read_symbols(module, SYMBOLS_OF_FUNCTIONS);
  const Range *symbol = symbol_table_find(module->functions, return_offset - 1);
  return symbol ? symbol_name(module, symbol) : NULL;
}

const GArray *module_symbols_variable_table(ModuleSymbols *module) {
  if (module->variables) return module->variables;
  const GPtrArray *parts = packed_parts(module);
  module->variables =
      parts->len ? unpack_variables(parts->pdata[0]) : read_symbols(module, SYMBOLS_OF_VARIABLES);
  return module->variables;
}

size_t module_symbols_variable_count(ModuleSymbols *module) {
  return module_symbols_variable_table(module)->len;
}

const char *module_symbols_variable(ModuleSymbols *module, uint64_t offset,
                                    uint64_t *offset_within) {
  const Range *symbol = symbol_table_find(module_symbols_variable_table(module), offset);
  if (!symbol) return NULL;
  *offset_within = offset - symbol->start;
  return symbol_name(module, symbol);
}

static DebugInfo *debug_info_of(ModuleSymbols *module) {
  if (module->debug_info_tried) return module->debug_info;
  module->debug_info_tried = true;
  const ElfFile *file = require_file(module);
  if (!file || !elf_file_has_dwarf(file)) return NULL;
  Symbolizer *symbolizer = module->symbolizer;
  module->debug_info = debug_info_open(file, &symbolizer->options, symbolizer->strings);
  if (!module->debug_info)
    symbolizer_warn(symbolizer, module->identity.path,
                    "has debug information that is unreadable or lacks its dwz file, so its frames "
                    "have no lines.");
  return module->debug_info;
}

static void unpack_frames(ModuleSymbols *module, const PackedAddress *packed, GArray *frames) {
  for (const PackFrame *row = packed->rows; row < packed->rows + packed->count; row++) {
    SourceFrame frame = {.function = packed_name(module, packed, row->function),
                         .file = packed_name(module, packed, row->file),
                         .line = row->line};
    g_array_append_val(frames, frame);
  }
}

static void read_debug_frames(ModuleSymbols *module, uint64_t address, const char *function,
                              GArray *frames) {
  bool warned = debug_info_missed_inlines(module->debug_info);
  debug_info_frames(module->debug_info, address, function, frames);
  if (!warned && debug_info_missed_inlines(module->debug_info))
    symbolizer_warn(module->symbolizer, module->identity.path,
                    "has .dwo files that are missing, changed or unreadable, so inlined functions "
                    "are not shown. Put them where they were built, or beside it.");
}

static void read_frames(ModuleSymbols *module, uint64_t return_offset, GArray *frames) {
  SourceFrame outermost = {.function = module_symbols_function(module, return_offset)};
  DebugInfo *info = debug_info_of(module);
  if (info) read_debug_frames(module, return_offset - 1, outermost.function, frames);
  if (frames->len == 0) g_array_append_val(frames, outermost);
}

static SourceFrames *resolve(ModuleSymbols *module, uint64_t return_offset) {
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
  PackedAddress packed;
  if (find_packed(module, return_offset, &packed))
    unpack_frames(module, &packed, found);
  else
    read_frames(module, return_offset, found);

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
