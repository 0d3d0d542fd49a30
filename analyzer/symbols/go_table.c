#include "symbols/go_table.h"

#include "symbols/names.h"
#include "symbols/range_index.h"
#include "symbols/symbolizer.h"

#include <gelf.h>
#include <string.h>

/* Some linkers leave zeros where the loader is to put a pointer. */
static void relocate(const ElfFile *file, uint64_t address, uint64_t *words, size_t count) {
  Elf_Scn *section = elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rela");
  Elf_Data *relocations = section ? elf_getdata(section, NULL) : NULL;
  GElf_Rela relocation;
  for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
    uint64_t index = (relocation.r_offset - address) / sizeof *words;
    if (index < count && !GELF_R_SYM(relocation.r_info)) words[index] = relocation.r_addend;
  }
}

/* In a position-independent file the table has no section, and it does not always say where the
 * code starts. The runtime's global that describes the module knows both. */
static GoTables search_section(const ElfFile *file, Elf_Scn *section) {
  const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
  if (!data || !data->d_buf) return (GoTables){0};
  size_t count = data->d_size / sizeof(uint64_t);
  g_autofree uint64_t *words = g_memdup2(data->d_buf, count * sizeof *words);
  relocate(file, elf64_getshdr(section)->sh_addr, words, count);
  for (size_t i = 0; i + GO_MODULE_WORDS <= count; i++) {
    const uint64_t *module = &words[i];
    if (!go_module_may_start(module[GO_MODULE_TABLE], module[GO_MODULE_NAMES])) continue;
    uint64_t bytes = 0;
    const void *start = elf_file_loaded(file, module[GO_MODULE_TABLE], &bytes);
    GoTable table = go_table_open(start, bytes, module[GO_MODULE_TEXT]);
    if (!table.count) continue;
    GoTable extras = {0};
    extras.start = elf_file_loaded(file, module[go_module_extras_word(&table)], &extras.bytes);
    return (GoTables){table, extras};
  }
  return (GoTables){0};
}

GoTables go_tables_of(const ElfFile *file) {
  return search_section(file, elf_file_section(file, ".go.module")
                                  ?: elf_file_section(file, ".noptrdata"));
}

void go_table_add_symbols(const GoTable *table, GArray *symbols) {
  for (uint32_t i = 0; i < table->count; i++) {
    GoFunction function = go_table_function(table, i);
    if (*function.name && function.start < function.end)
      range_index_add(symbols, function.start, function.end, (uintptr_t)function.name);
  }
}

void go_tables_add_frames(const GoTables *tables, uint64_t address, GStringChunk *strings,
                          GArray *frames) {
  enum { MOST_CALLS = 64 };
  GoCall calls[MOST_CALLS];
  size_t count = go_table_calls(&tables->table, &tables->extras, address, calls, MOST_CALLS);
  for (const GoCall *call = calls; call < calls + count; call++) {
    SourceFrame frame = {.function = name_intern(strings, call->function),
                         .file = name_intern(strings, call->file),
                         .line = call->line};
    g_array_append_val(frames, frame);
  }
}
