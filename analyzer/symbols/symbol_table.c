#include "symbols/symbol_table.h"

#include <gelf.h>
#include <string.h>

static bool is_of_kind(const GElf_Sym *symbol, SymbolKind kind) {
  if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS) return false;
  int type = GELF_ST_TYPE(symbol->st_info);
  if (kind == SYMBOLS_OF_VARIABLES) return type == STT_OBJECT;
  return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
}

/* The section's names, or NULL unless the last of them is terminated. */
static const Elf_Data *names_of(const ElfFile *file, Elf_Scn *section) {
  const Elf_Data *names = elf_getdata(elf_getscn(file->elf, elf64_getshdr(section)->sh_link), NULL);
  if (!names || !names->d_buf || names->d_size == 0) return NULL;
  return ((const char *)names->d_buf)[names->d_size - 1] == '\0' ? names : NULL;
}

void symbol_table_visit(const ElfFile *file, SymbolVisitor visit, void *self) {
  Elf_Scn *section = elf_file_section(file, ".symtab");
  if (!section) section = elf_file_section(file, ".dynsym");
  const Elf_Data *names = section ? names_of(file, section) : NULL;
  if (!names) return;
  Elf_Data *symbols = elf_getdata(section, NULL);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
    if (symbol.st_name < names->d_size)
      visit(self, &symbol, (const char *)names->d_buf + symbol.st_name);
}

typedef struct {
  GArray *table;
  SymbolKind kind;
} Collector;

static void collect(void *self, const Elf64_Sym *symbol, const char *name) {
  const Collector *collector = self;
  if (is_of_kind(symbol, collector->kind) && symbol->st_name)
    range_index_add(collector->table, symbol->st_value, symbol->st_value + symbol->st_size,
                    (uintptr_t)name);
}

void symbol_table_add(GArray *table, const ElfFile *file, SymbolKind kind) {
  symbol_table_visit(file, collect, &(Collector){table, kind});
}

/* Prefers strdup to __strdup and __GI___strdup, and fopen to fopen64. */
static bool is_better_alias(const char *name, const char *other) {
  size_t underscores = strspn(name, "_"), other_underscores = strspn(other, "_");
  if (underscores != other_underscores) return underscores < other_underscores;
  size_t length = strcspn(name, "@"), other_length = strcspn(other, "@");
  return length != other_length ? length < other_length : strcmp(name, other) < 0;
}

const IndexedRange *symbol_table_find(const GArray *table, uint64_t address) {
  const IndexedRange *best = range_index_find(table, address);
  if (!best) return NULL;
  const IndexedRange *first = &g_array_index(table, IndexedRange, 0);
  for (const IndexedRange *alias = best; alias > first && alias[-1].start == best->start;) {
    alias--;
    if (address < alias->end && is_better_alias(symbol_raw_name(alias), symbol_raw_name(best)))
      best = alias;
  }
  return best;
}

void symbol_table_aliases(const GArray *table, const IndexedRange *symbol, GPtrArray *names) {
  const IndexedRange *first = &g_array_index(table, IndexedRange, 0), *alias = symbol;
  while (alias > first && alias[-1].start == symbol->start) alias--;
  for (; alias < first + table->len && alias->start == symbol->start; alias++)
    g_ptr_array_add(names, (char *)symbol_raw_name(alias));
}

/* A recording may be from either CPU, and they use different numbers. */
static bool fills_slot(uint64_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
         type == R_AARCH64_GLOB_DAT;
}

static void add_imports(GHashTable *imports, const ElfFile *file, const char *section_name) {
  Elf_Scn *section = elf_file_section(file, section_name);
  Elf_Scn *dynamic = elf_file_section(file, ".dynsym");
  const Elf_Data *names = section && dynamic ? names_of(file, dynamic) : NULL;
  if (!names) return;
  Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(dynamic, NULL);
  GElf_Rela relocation;
  GElf_Sym symbol;
  for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
    if (fills_slot(GELF_R_TYPE(relocation.r_info)) &&
        gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
        symbol.st_name < names->d_size)
      g_hash_table_insert(imports, GSIZE_TO_POINTER(relocation.r_offset),
                          (char *)names->d_buf + symbol.st_name);
  }
}

GHashTable *symbol_table_imports(const ElfFile *file) {
  GHashTable *imports = g_hash_table_new(NULL, NULL);
  add_imports(imports, file, ".rela.plt");
  add_imports(imports, file, ".rela.dyn");
  return imports;
}
