#include "symbols/module.h"

#include "base/pattern.h"
#include "symbols/locate.h"
#include "symbols/mini_debug_info.h"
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
  module->recorded = g_array_new(false, false, sizeof(uint64_t));
  return module;
}

void module_symbols_free(ModuleSymbols *module) {
  g_clear_pointer(&module->debug_info, debug_info_close);
  g_clear_pointer(&module->functions, g_array_unref);
  g_clear_pointer(&module->variables, g_array_unref);
  g_clear_pointer(&module->imports, g_hash_table_unref);
  elf_file_close(module->binary);
  elf_file_close(module->debug_file);
  elf_file_close(module->mini_debug_info);
  g_ptr_array_unref(module->packed);
  g_array_unref(module->recorded);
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
  if (module->binary) module->go = go_tables_of(module->binary);
  if (module->binary && elf_file_has_dwarf(module->binary)) return;
  module->debug_file = locate_debug_file(options, &module->identity, module->binary);
  if (module->binary || module->debug_file) return;
  module->problem = changed ? "has changed since it was recorded" : "is missing or unreadable";
  module->remedy = changed ? "the recorded build" : "a copy";
}

const ElfFile *module_symbols_file(ModuleSymbols *module) {
  search_files(module);
  return module->debug_file ?: module->binary;
}

/* For a query that neither a pack nor the kept symbols answer in full. */
static const ElfFile *require_file(ModuleSymbols *module) {
  const ElfFile *file = module_symbols_file(module);
  if (!module->problem) return file;
  g_autofree char *problem = g_strdup_printf(
      "%s, so %s. Point --debug-dir or --sysroot at %s.", g_steal_pointer(&module->problem),
      module_symbols_kept(module)
          ? "its frames have only the names and lines that earlier reports kept"
          : "its frames have no names",
      module->remedy);
  symbolizer_warn(module->symbolizer, module->identity.path, problem);
  return file;
}

void module_symbols_note(ModuleSymbols *module, uint64_t return_offset) {
  g_array_append_val(module->recorded, return_offset);
}

const PackedModule *module_symbols_kept(const ModuleSymbols *module) {
  const GPtrArray *packs = module->symbolizer->kept;
  const PackedModule *part = NULL;
  for (guint i = 0; i < packs->len && !part; i++)
    part = pack_find_module(packs->pdata[i], &module->identity);
  return part;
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

bool module_symbols_is_packed(ModuleSymbols *module) { return packed_parts(module)->len > 0; }

static bool find_packed(ModuleSymbols *module, uint64_t return_offset, PackedAddress *found) {
  const GPtrArray *parts = packed_parts(module);
  for (guint i = 0; i < parts->len; i++)
    if (packed_module_find(parts->pdata[i], return_offset, found)) return true;
  return false;
}

static const char *packed_name(ModuleSymbols *module, const PackedAddress *packed, uint32_t text) {
  return name_intern(module->symbolizer->strings, packed_module_text(packed->part, text));
}

bool module_symbols_available(ModuleSymbols *module) {
  return module_symbols_is_packed(module) || module_symbols_kept(module) || require_file(module);
}

bool module_symbols_knows(ModuleSymbols *module, uint64_t return_offset) {
  PackedAddress packed;
  return find_packed(module, return_offset, &packed) ||
         packed_module_find(module_symbols_kept(module), return_offset, &packed) ||
         require_file(module);
}

static void add_binarys_symbols(ModuleSymbols *module, GArray *table, SymbolKind kind) {
  symbol_table_add(table, module->binary, kind);
  if (elf_file_section(module->binary, ".symtab")) return;
  if (!module->mini_debug_info) module->mini_debug_info = mini_debug_info_open(module->binary);
  if (module->mini_debug_info) symbol_table_add(table, module->mini_debug_info, kind);
}

static GArray *read_symbols(ModuleSymbols *module, SymbolKind kind) {
  search_files(module);
  GArray *table = range_index_new();
  if (module->debug_file) symbol_table_add(table, module->debug_file, kind);
  if (module->binary && table->len == 0) add_binarys_symbols(module, table, kind);
  if (kind == SYMBOLS_OF_FUNCTIONS && module->binary && !module->debug_file &&
      !elf_file_section(module->binary, ".symtab"))
    go_table_add_symbols(&module->go.table, table);
  range_index_seal(table);
  return table;
}

static const char *readable_name(ModuleSymbols *module, const char *raw) {
  const char *known = g_hash_table_lookup(module->symbol_names, raw);
  if (known) return known;
  g_autofree char *name = name_of_symbol(raw);
  known = name_intern(module->symbolizer->strings, name);
  g_hash_table_insert(module->symbol_names, (char *)raw, (char *)known);
  return known;
}

static const GArray *function_table(ModuleSymbols *module) {
  if (!module->functions) module->functions = read_symbols(module, SYMBOLS_OF_FUNCTIONS);
  return module->functions;
}

const IndexedRange *module_symbols_symbol(ModuleSymbols *module, uint64_t return_offset) {
  return symbol_table_find(function_table(module), return_offset - 1);
}

bool module_symbols_has_function(ModuleSymbols *module, const char *pattern) {
  const GArray *table = function_table(module);
  for (guint i = 0; i < table->len; i++) {
    g_autofree char *name = name_of_symbol(symbol_raw_name(&g_array_index(table, IndexedRange, i)));
    if (pattern_matches(pattern, name)) return true;
  }
  return false;
}

const char *module_symbols_function(ModuleSymbols *module, uint64_t return_offset) {
  PackedAddress packed;
  if (find_packed(module, return_offset, &packed))
    return packed_name(module, &packed, packed.rows->symbol);
  const IndexedRange *symbol = module_symbols_symbol(module, return_offset);
  if (symbol) return readable_name(module, symbol_raw_name(symbol));
  if (packed_module_find(module_symbols_kept(module), return_offset, &packed))
    return packed.rows->file
               ? packed_name(module, &packed, packed.rows->symbol)
               : readable_name(module, packed_module_text(packed.part, packed.rows->symbol));
  require_file(module);
  return NULL;
}

const char *module_symbols_symbol_at(ModuleSymbols *module, uint64_t offset) {
  const IndexedRange *symbol = module_symbols_symbol(module, offset + 1);
  return symbol ? readable_name(module, symbol_raw_name(symbol)) : NULL;
}

static GArray *read_variables(ModuleSymbols *module) {
  g_autoptr(GArray) table = read_symbols(module, SYMBOLS_OF_VARIABLES);
  const PackedModule *kept = module_symbols_kept(module);
  if (kept && kept->row->variables > table->len) return packed_module_variables(kept);
  require_file(module);
  return g_steal_pointer(&table);
}

const GArray *module_symbols_variable_table(ModuleSymbols *module) {
  if (module->variables) return module->variables;
  const GPtrArray *parts = packed_parts(module);
  module->variables =
      parts->len ? packed_module_variables(parts->pdata[0]) : read_variables(module);
  return module->variables;
}

size_t module_symbols_variable_count(ModuleSymbols *module) {
  return module_symbols_variable_table(module)->len;
}

const char *module_symbols_variable(ModuleSymbols *module, uint64_t offset,
                                    uint64_t *offset_within) {
  const IndexedRange *symbol = symbol_table_find(module_symbols_variable_table(module), offset);
  if (!symbol) return NULL;
  *offset_within = offset - symbol->start;
  return readable_name(module, symbol_raw_name(symbol));
}

bool module_symbols_reads(const ModuleSymbols *module, const DebugInfo *info) {
  return module->debug_info == info;
}

bool module_symbols_has_debug_info(ModuleSymbols *module) {
  const ElfFile *file = module_symbols_file(module);
  return file && elf_file_has_dwarf(file);
}

bool module_symbols_debug_info_failed(const ModuleSymbols *module) {
  return module->debug_info_failed;
}

DebugInfo *module_symbols_debug_info(ModuleSymbols *module) {
  if (module->debug_info_tried) return module->debug_info;
  module->debug_info_tried = true;
  if (!module_symbols_has_debug_info(module)) return NULL;
  const ElfFile *file = module_symbols_file(module);
  Symbolizer *symbolizer = module->symbolizer;
  module->debug_info = debug_info_open(file, &symbolizer->options, symbolizer->strings);
  module->debug_info_failed = !module->debug_info;
  if (module->debug_info_failed)
    symbolizer_warn(symbolizer, module->identity.path,
                    "has debug information that is unreadable or lacks its dwz file, so its frames "
                    "have no lines.");
  return module->debug_info;
}

static void unpack_frames(ModuleSymbols *module, const PackedAddress *packed, GArray *frames) {
  for (const PackFrame *row = packed->rows; row < packed->rows + packed->count; row++) {
    SourceFrame frame = {.function = packed_name(module, packed, row->function),
                         .file = packed_name(module, packed, row->file),
                         .line = row->line,
                         .signature = row->signature};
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
  DebugInfo *info = module_symbols_debug_info(module);
  if (info) read_debug_frames(module, return_offset - 1, outermost.function, frames);
  if (frames->len == 0)
    go_tables_add_frames(&module->go, return_offset - 1, module->symbolizer->strings, frames);
  if (frames->len == 0) g_array_append_val(frames, outermost);
}

/* Files come first, since they may have become better. */
static void add_kept_frames(ModuleSymbols *module, uint64_t return_offset, GArray *frames) {
  PackedAddress kept;
  bool is_kept = packed_module_find(module_symbols_kept(module), return_offset, &kept);
  if (!is_kept || (!kept.rows->file && kept.rows->line == KEPT_LINES_UNREAD)) require_file(module);
  if (is_kept && kept.rows->file &&
      (!g_array_index(frames, SourceFrame, 0).file || kept.count > frames->len))
    unpack_frames(module, &kept, g_array_set_size(frames, 0));
}

static SourceFrames *resolve(ModuleSymbols *module, uint64_t return_offset) {
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
  PackedAddress packed;
  if (find_packed(module, return_offset, &packed)) {
    unpack_frames(module, &packed, found);
  } else {
    read_frames(module, return_offset, found);
    add_kept_frames(module, return_offset, found);
  }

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
