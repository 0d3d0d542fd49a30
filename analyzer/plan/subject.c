#include "plan/subject.h"

#include "symbols/locate.h"
#include "symbols/symbol_table.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <string.h>

static void find_segments(Subject *subject, const void *build_id, size_t build_id_bytes) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(subject->binary->elf, i, &segment); i++) {
    Loaded loaded = {segment.p_vaddr, segment.p_filesz,
                     elf_file_segment(subject->binary, &segment)};
    if (!loaded.bytes) continue;
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
      g_array_append_val(subject->code, loaded);
    if (segment.p_type == PT_NOTE && build_id_bytes &&
        memmem(loaded.bytes, loaded.size, build_id, build_id_bytes))
      subject->build_id = loaded;
  }
}

static bool was_made_by_clang(const ElfFile *file) {
  Elf_Scn *section = elf_file_section(file, ".comment");
  const Elf_Data *text = section ? elf_rawdata(section, NULL) : NULL;
  return text && text->d_buf && memmem(text->d_buf, text->d_size, "clang", strlen("clang"));
}

/* Local symbols follow that of their source file. */
typedef struct {
  Subject *subject;
  bool by_clang;
  const char *source;
  GPtrArray *locals; /* The addresses of its functions so far. */
} Sorter;

/* GNU ld leaves out the name of LTO's unit. It also puts what it has made local itself under a file
 * with no name, but that comes last. */
static void end_source(Sorter *sorter, bool is_last) {
  bool is_merged = g_str_equal(sorter->source, "ld-temp.o") ||
                   (!*sorter->source && sorter->by_clang && !is_last);
  for (guint i = 0; is_merged && i < sorter->locals->len; i++)
    g_hash_table_add(sorter->subject->merged, sorter->locals->pdata[i]);
  g_ptr_array_set_size(sorter->locals, 0);
}

/* A hidden function was still global when it was compiled. */
static void sort_symbol(void *self, const Elf64_Sym *symbol, const char *name) {
  Sorter *sorter = self;
  void *address = GSIZE_TO_POINTER(symbol->st_value);
  if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE) {
    end_source(sorter, false);
    sorter->source = name;
  } else if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
    g_hash_table_add(sorter->subject->resolvers, address);
  } else if (symbol->st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC) &&
             ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT) {
    g_ptr_array_add(sorter->locals, address);
  }
}

static void find_oddities(Subject *subject, const ElfFile *file) {
  g_autoptr(GPtrArray) locals = g_ptr_array_new();
  Sorter sorter = {subject, was_made_by_clang(file), "", locals};
  symbol_table_visit(file, sort_symbol, &sorter);
  end_source(&sorter, true);
}

static void add_symbols(Subject *subject) {
  const ElfFile *file =
      elf_file_section(subject->binary, ".symtab") ? subject->binary : subject->debug_file;
  if (!file || !elf_file_section(file, ".symtab")) return;
  symbol_table_add(subject->functions, file, SYMBOLS_OF_FUNCTIONS);
  symbol_table_add(subject->variables, file, SYMBOLS_OF_VARIABLES);
  find_oddities(subject, file);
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
                       .variables = range_index_new(),
                       .resolvers = g_hash_table_new(NULL, NULL),
                       .merged = g_hash_table_new(NULL, NULL)};
  find_segments(subject, build_id, build_id_bytes);
  add_symbols(subject);
  return subject;
}

void subject_close(Subject *subject) {
  g_array_unref(subject->code);
  g_array_unref(subject->functions);
  g_array_unref(subject->variables);
  g_hash_table_unref(subject->resolvers);
  g_hash_table_unref(subject->merged);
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
  const IndexedRange *symbol = symbol_table_find(subject->functions, address);
  return symbol ? symbol_raw_name(symbol) : "code without a name";
}
