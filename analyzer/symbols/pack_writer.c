#include "symbols/pack_writer.h"

#include "base/error.h"
#include "base/files.h"
#include "base/order.h"
#include "symbols/identity.h"
#include "symbols/module.h"
#include "symbols/symbol_table.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct PackWriter {
  GArray *modules, *frames, *variables;
  guint earlier_frames, earlier_variables; /* Those of the modules so far. */
  GString *text;
  GHashTable *text_offsets;
};

PackWriter *pack_writer_new(void) {
  PackWriter *writer = g_new(PackWriter, 1);
  *writer = (PackWriter){
      .modules = g_array_new(FALSE, FALSE, sizeof(PackModule)),
      .frames = g_array_new(FALSE, FALSE, sizeof(PackFrame)),
      .variables = g_array_new(FALSE, FALSE, sizeof(PackVariable)),
      .text = g_string_new_len("", 1),
      .text_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
  };
  return writer;
}

static uint32_t add_text(PackWriter *writer, const char *text) {
  if (!text || !*text) return 0;
  uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(writer->text_offsets, text));
  if (offset) return offset;
  offset = (uint32_t)writer->text->len;
  g_string_append_len(writer->text, text, (gssize)strlen(text) + 1);
  g_hash_table_insert(writer->text_offsets, g_strdup(text), GUINT_TO_POINTER(offset));
  return offset;
}

void pack_add_call(PackWriter *writer, uint64_t return_offset, const char *symbol,
                   SourceFrame call) {
  PackFrame row = {.return_offset = return_offset, .line = call.line, .signature = call.signature};
  row.symbol = add_text(writer, symbol);
  row.function = add_text(writer, call.function);
  row.file = add_text(writer, call.file);
  g_array_append_val(writer->frames, row);
}

void pack_add_address(PackWriter *writer, ModuleSymbols *module, uint64_t return_offset) {
  const SourceFrames *source = module_symbols_frames(module, return_offset);
  const char *symbol = module_symbols_function(module, return_offset);
  for (size_t i = 0; i < source->count; i++)
    pack_add_call(writer, return_offset, symbol, source->frames[i]);
}

void pack_add_variables(PackWriter *writer, const GArray *table) {
  for (guint i = 0; i < table->len; i++) {
    const IndexedRange *symbol = &g_array_index(table, IndexedRange, i);
    PackVariable row = {.offset = symbol->start,
                        .bytes = symbol->end - symbol->start,
                        .name = add_text(writer, symbol_raw_name(symbol))};
    g_array_append_val(writer->variables, row);
  }
}

static void add_module_row(PackWriter *writer, PackModule row, const char *path,
                           const char *build_id) {
  row.path = add_text(writer, path);
  row.build_id = add_text(writer, build_id);
  row.frames = writer->frames->len - writer->earlier_frames;
  row.variables = writer->variables->len - writer->earlier_variables;
  writer->earlier_frames = writer->frames->len;
  writer->earlier_variables = writer->variables->len;
  g_array_append_val(writer->modules, row);
}

void pack_add_module(PackWriter *writer, const ModuleIdentity *identity) {
  g_autofree char *build_id = module_identity_build_id(identity);
  add_module_row(writer,
                 (PackModule){.file_size = identity->file_size, .mtime_ns = identity->mtime_ns},
                 identity->path, build_id);
}

void pack_copy_calls(PackWriter *writer, const PackedAddress *from) {
  for (const PackFrame *row = from->rows; row < from->rows + from->count; row++)
    pack_add_call(writer, row->return_offset, packed_module_text(from->part, row->symbol),
                  (SourceFrame){packed_module_text(from->part, row->function),
                                packed_module_text(from->part, row->file), row->line,
                                row->signature});
}

void pack_copy_module(PackWriter *writer, const PackedModule *from) {
  g_autoptr(GArray) variables = packed_module_variables(from);
  pack_copy_calls(writer, &(PackedAddress){from, from->frames, from->row->frames});
  pack_add_variables(writer, variables);
  add_module_row(writer, *from->row, packed_module_text(from, from->row->path),
                 packed_module_text(from, from->row->build_id));
}

static void move_rows(GString *file, GArray *rows) {
  if (rows->len)
    g_string_append_len(file, rows->data, (gssize)rows->len * g_array_get_element_size(rows));
  g_array_unref(rows);
}

GBytes *pack_writer_finish(PackWriter *writer, PackTotals *totals) {
  if (totals)
    *totals = (PackTotals){.modules = writer->modules->len,
                           .frames = writer->frames->len,
                           .variables = writer->variables->len};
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
  g_free(writer);

  header.checksum = libdeflate_crc32(0, file->str + sizeof header, file->len - sizeof header);
  memcpy(file->str, &header, sizeof header);
  return g_string_free_to_bytes(file);
}

/* Not an OutputFile, which would follow a link that the recording's owner put there. */
bool pack_save(GBytes *pack, const char *path, uid_t owner, bool syncs, GError **error) {
  g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
  g_autofree char *directory = g_path_get_dirname(path);
  files_before_change();
  int unnamed = unnamed_file_create(AT_FDCWD, directory);
  int fd =
      unnamed >= 0 ? unnamed : g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  bool saved = fd >= 0 && write_at(fd, g_bytes_get_data(pack, NULL), g_bytes_get_size(pack), 0) &&
               (!syncs || fsync(fd) == 0);
  if (saved) give_to(fd, owner);
  files_before_change();
  saved = saved &&
          (unnamed >= 0 ? unnamed_file_publish(fd, AT_FDCWD, path) : rename(temporary, path) == 0);
  if (!saved) fail(error, "cannot write %s: %s", path, g_strerror(errno));
  if (!saved && fd != unnamed) unlink(temporary);
  if (fd >= 0) close(fd);
  return saved;
}

static int compare_offsets(const void *a, const void *b) { return ORDER_OF(a, b); }

/* A module that was not found is left out, so that reports go on saying so. */
static void add_all_of(PackWriter *writer, ModuleSymbols *module) {
  if (!module_symbols_available(module)) return;
  g_autoptr(GList) offsets = g_list_sort(g_hash_table_get_keys(module->frames), compare_offsets);
  for (GList *item = offsets; item; item = item->next)
    if (module_symbols_knows(module, GPOINTER_TO_SIZE(item->data)))
      pack_add_address(writer, module, GPOINTER_TO_SIZE(item->data));
  pack_add_variables(writer, module_symbols_variable_table(module));
  pack_add_module(writer, &module->identity);
}

GBytes *symbolizer_pack(Symbolizer *symbolizer, PackTotals *totals) {
  PackWriter *writer = pack_writer_new();
  g_autoptr(GList) modules = g_hash_table_get_values(symbolizer->modules);
  for (GList *item = modules; item; item = item->next) add_all_of(writer, item->data);
  GBytes *pack = pack_writer_finish(writer, totals);
  totals->missing_modules = g_hash_table_size(symbolizer->modules) - totals->modules;
  return pack;
}
