#include "plan/subject.h"

#include "symbols/locate.h"
#include "symbols/symbol_table.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

static void find_segments(Subject *subject, const void *build_id, size_t build_id_bytes) {
  size_t file_bytes = 0;
  const uint8_t *file = (const uint8_t *)elf_rawfile(subject->binary->elf, &file_bytes);
  GElf_Phdr segment;
  for (int i = 0; file && gelf_getphdr(subject->binary->elf, i, &segment); i++) {
    if (segment.p_offset > file_bytes || segment.p_filesz > file_bytes - segment.p_offset) continue;
    Loaded loaded = {segment.p_vaddr, segment.p_filesz, file + segment.p_offset};
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
      g_array_append_val(subject->code, loaded);
    if (segment.p_type == PT_NOTE && build_id_bytes &&
        memmem(loaded.bytes, loaded.size, build_id, build_id_bytes))
      subject->build_id = loaded;
  }
}

static void add_symbols(Subject *subject) {
  const ElfFile *file =
      elf_file_section(subject->binary, ".symtab") ? subject->binary : subject->debug_file;
  if (!file || !elf_file_section(file, ".symtab")) return;
  symbol_table_add(subject->functions, file, SYMBOLS_OF_FUNCTIONS);
  symbol_table_add(subject->variables, file, SYMBOLS_OF_VARIABLES);
  range_index_seal(subject->functions);
  range_index_seal(subject->variables);
}

Subject *subject_open(const char *path) {
  ElfFile *binary = elf_file_open(path);
  if (!binary) return NULL;
  const void *build_id = NULL;
  ssize_t found = dwelf_elf_gnu_build_id(binary->elf, &build_id);
  size_t build_id_bytes = MAX(found, 0);
  ModuleIdentity identity = {.path = path, .build_id = build_id, .build_id_bytes = build_id_bytes};
  Subject *subject = g_new(Subject, 1);
  *subject = (Subject){.binary = binary,
                       .debug_file = locate_debug_file(&(SymbolOptions){0}, &identity, binary),
                       .code = g_array_new(false, false, sizeof(Loaded)),
                       .functions = range_index_new(),
                       .variables = range_index_new()};
  find_segments(subject, build_id, build_id_bytes);
  add_symbols(subject);
  return subject;
}

void subject_close(Subject *subject) {
  g_array_unref(subject->code);
  g_array_unref(subject->functions);
  g_array_unref(subject->variables);
  g_clear_pointer(&subject->debug_file, elf_file_close);
  elf_file_close(subject->binary);
  g_free(subject);
}

Loaded subject_code(const Subject *subject, uint64_t start, uint64_t end) {
  for (guint i = 0; i < subject->code->len; i++) {
    Loaded segment = g_array_index(subject->code, Loaded, i);
    uint64_t skipped = start - segment.address;
    if (skipped < segment.size)
      return (Loaded){start, MIN(end - start, segment.size - skipped), segment.bytes + skipped};
  }
  return (Loaded){.address = start};
}

const char *subject_function_at(const Subject *subject, uint64_t address) {
  const Range *symbol = symbol_table_find(subject->functions, address);
  return symbol ? symbol_raw_name(symbol) : "code without a name";
}
