#include "base/order.h"
#include "symbols/identity.h"
#include "symbols/module.h"
#include "symbols/symbol_table.h"

#include <libdeflate.h>
#include <string.h>

typedef struct {
  GArray *modules;
  GArray *frames;
  GArray *variables;
  GString *text;
  GHashTable *text_offsets;
} PackWriter;

static uint32_t add_text(PackWriter *writer, const char *text) {
  if (!text || !*text) return 0;
  uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(writer->text_offsets, text));
  if (offset) return offset;
  offset = (uint32_t)writer->text->len;
  g_string_append_len(writer->text, text, (gssize)strlen(text) + 1);
  g_hash_table_insert(writer->text_offsets, g_strdup(text), GUINT_TO_POINTER(offset));
  return offset;
}

static void add_address(PackWriter *writer, ModuleSymbols *module, uint64_t return_offset) {
  const SourceFrames *source = module_symbols_frames(module, return_offset);
  uint32_t symbol = add_text(writer, module_symbols_function(module, return_offset));
  for (size_t i = 0; i < source->count; i++) {
    PackFrame row = {.return_offset = return_offset, .symbol = symbol};
    row.function = add_text(writer, source->frames[i].function);
    row.file = add_text(writer, source->frames[i].file);
    row.line = source->frames[i].line;
    g_array_append_val(writer->frames, row);
  }
}

static int compare_offsets(const void *a, const void *b) { return ORDER_OF(a, b); }

static uint32_t add_frames(PackWriter *writer, ModuleSymbols *module) {
  guint before = writer->frames->len;
  g_autoptr(GList) offsets = g_list_sort(g_hash_table_get_keys(module->frames), compare_offsets);
  for (GList *item = offsets; item; item = item->next)
    if (module_symbols_knows(module, GPOINTER_TO_SIZE(item->data)))
      add_address(writer, module, GPOINTER_TO_SIZE(item->data));
  return writer->frames->len - before;
}

static uint32_t add_variables(PackWriter *writer, ModuleSymbols *module) {
  const GArray *table = module_symbols_variable_table(module);
  for (guint i = 0; i < table->len; i++) {
    const Range *symbol = &g_array_index(table, Range, i);
    PackVariable row = {.offset = symbol->start,
                        .bytes = symbol->end - symbol->start,
                        .name = add_text(writer, symbol_raw_name(symbol))};
    g_array_append_val(writer->variables, row);
  }
  return table->len;
}

/* A module that was not found is left out, so that reports go on saying so. */
static void add_module(PackWriter *writer, ModuleSymbols *module) {
  if (!module_symbols_available(module)) return;
  g_autofree char *build_id = module_identity_build_id(&module->identity);
  PackModule row = {.file_size = module->identity.file_size, .mtime_ns = module->identity.mtime_ns};
  row.path = add_text(writer, module->identity.path);
  row.build_id = add_text(writer, build_id);
  row.frames = add_frames(writer, module);
  row.variables = add_variables(writer, module);
  g_array_append_val(writer->modules, row);
}

static void move_rows(GString *file, GArray *rows) {
  if (rows->len)
    g_string_append_len(file, rows->data, (gssize)rows->len * g_array_get_element_size(rows));
  g_array_unref(rows);
}

static GBytes *finish(PackWriter *writer) {
  PackHeader header = {.modules = writer->modules->len,
                       .frames = writer->frames->len,
                       .variables = writer->variables->len,
                       .text_bytes = writer->text->len};
  memcpy(header.magic, PACK_MAGIC, sizeof header.magic);
  GString *file = g_string_set_size(g_string_new(NULL), sizeof header);
  move_rows(file, writer->modules);
  move_rows(file, writer->frames);
  move_rows(file, writer->variables);
  g_string_append_len(file, writer->text->str, (gssize)writer->text->len);
  g_string_free(writer->text, TRUE);
  g_hash_table_unref(writer->text_offsets);

  header.checksum = libdeflate_crc32(0, file->str + sizeof header, file->len - sizeof header);
  memcpy(file->str, &header, sizeof header);
  return g_string_free_to_bytes(file);
}

GBytes *symbolizer_pack(Symbolizer *symbolizer, PackTotals *totals) {
  PackWriter writer = {
      .modules = g_array_new(FALSE, FALSE, sizeof(PackModule)),
      .frames = g_array_new(FALSE, FALSE, sizeof(PackFrame)),
      .variables = g_array_new(FALSE, FALSE, sizeof(PackVariable)),
      .text = g_string_new_len("", 1),
      .text_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
  };
  g_autoptr(GList) modules = g_hash_table_get_values(symbolizer->modules);
  for (GList *item = modules; item; item = item->next) add_module(&writer, item->data);
  *totals = (PackTotals){
      .modules = writer.modules->len,
      .missing_modules = g_hash_table_size(symbolizer->modules) - writer.modules->len,
      .frames = writer.frames->len,
      .variables = writer.variables->len,
  };
  return finish(&writer);
}
