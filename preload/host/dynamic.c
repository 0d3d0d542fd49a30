#include "host/dynamic.h"

#include "common/os/arithmetic.h"

#include <string.h>

static uintptr_t dynamic_value(const struct link_map *module, int tag) {
  const ElfW(Dyn) *entry = module->l_ld;
  while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader adds the load bias, unless the dynamic section is read-only. The table lies near that
 * section either way. gVisor's vDSO is linked at a higher address than it is loaded at. */
const void *dynamic_table(const struct link_map *module, int tag) {
  uintptr_t table = dynamic_value(module, tag), biased = table + module->l_addr;
  uintptr_t section = (uintptr_t)module->l_ld;
  if (!table) return NULL;
  /* valgrind loads a program so low that the bias is less than its size. */
  if (table >= module->l_addr && table < section) return (const void *)table;
  return (const void *)(distance_between(biased, section) < distance_between(table, section)
                            ? biased
                            : table);
}

typedef struct {
  const ElfW(Sym) * symbols;
  const char *names, *wanted;
  const ElfW(Versym) * versions; /* May be NULL. */
} Search;

static bool defines(const Search *search, uint32_t index) {
  const ElfW(Sym) *symbol = &search->symbols[index];
  bool is_old = search->versions && search->versions[index] & VERSION_IS_OLD;
  return symbol->st_shndx != SHN_UNDEF && !is_old &&
         strcmp(search->names + symbol->st_name, search->wanted) == 0;
}

typedef struct {
  uint32_t buckets, first_hashed, filter_words, filter_shift;
  uintptr_t filter[];
} GnuHash;

static const uint32_t *buckets_of(const GnuHash *table) {
  return (const uint32_t *)(table->filter + table->filter_words);
}

static uint32_t hash_of(const GnuHash *table, uint32_t index) {
  return buckets_of(table)[table->buckets + index - table->first_hashed];
}

static uint32_t search_gnu_table(const Search *search, const GnuHash *table) {
  uint32_t hash = 5381;
  for (const char *letter = search->wanted; *letter; letter++) hash = hash * 33 + (uint8_t)*letter;
  uint32_t index = table->buckets ? buckets_of(table)[hash % table->buckets] : 0;
  for (; index && index >= table->first_hashed; index++) {
    uint32_t listed = hash_of(table, index);
    if ((listed | 1) == (hash | 1) && defines(search, index)) return index;
    if (listed & 1) break;
  }
  return 0;
}

static uint32_t search_all(const Search *search, uint32_t count) {
  for (uint32_t index = 1; index < count; index++)
    if (defines(search, index)) return index;
  return 0;
}

static const ElfW(Sym) * find_symbol(const struct link_map *module, const char *name) {
  Search search = {dynamic_table(module, DT_SYMTAB), dynamic_table(module, DT_STRTAB), name,
                   dynamic_table(module, DT_VERSYM)};
  const GnuHash *gnu = dynamic_table(module, DT_GNU_HASH);
  const uint32_t *old = dynamic_table(module, DT_HASH); /* All that Go's own linker writes. */
  if (!search.symbols || !search.names) return NULL;
  uint32_t index = gnu ? search_gnu_table(&search, gnu) : search_all(&search, old ? old[1] : 0);
  return index ? &search.symbols[index] : NULL;
}

const void *dynamic_symbol(const struct link_map *module, const char *name) {
  const ElfW(Sym) *symbol = find_symbol(module, name);
  return symbol ? (const void *)(module->l_addr + symbol->st_value) : NULL;
}

uintptr_t dynamic_symbol_bytes(const struct link_map *module, const char *name) {
  const ElfW(Sym) *symbol = find_symbol(module, name);
  return symbol ? symbol->st_size : 0;
}

/* The table ends with the last chain, whose last entry is odd. */
static size_t count_symbols(const GnuHash *table) {
  const uint32_t *buckets = buckets_of(table);
  uint32_t last = 0;
  for (uint32_t i = 0; i < table->buckets; i++)
    if (buckets[i] > last) last = buckets[i];
  if (last < table->first_hashed) return table->first_hashed;
  while (!(hash_of(table, last) & 1)) last++;
  return (size_t)last + 1;
}

static size_t count_relocated(const struct link_map *module, int table_tag, int size_tag) {
  size_t symbols = 0;
  for (Relocations all = dynamic_relocations(module, table_tag, size_tag); all.first < all.end;
       all.first++)
    symbols = larger(symbols, ELF64_R_SYM(all.first->r_info) + 1);
  return symbols;
}

/* Where a program exports nothing, GNU ld's table does not say how much it imports. */
static size_t count_imports(const struct link_map *module) {
  return larger(count_relocated(module, DT_JMPREL, DT_PLTRELSZ),
                count_relocated(module, DT_RELA, DT_RELASZ));
}

static DynamicSymbols list(const struct link_map *module, bool only_imports) {
  const GnuHash *gnu = dynamic_table(module, DT_GNU_HASH);
  const uint32_t *old = dynamic_table(module, DT_HASH);
  ElfW(Sym) *first = (ElfW(Sym) *)dynamic_table(module, DT_SYMTAB);
  size_t count = old ? old[1] : 0;
  if (gnu) count = only_imports ? gnu->first_hashed : count_symbols(gnu);
  if (gnu && gnu->first_hashed == 1 && count == 1) count = count_imports(module);
  const char *names = dynamic_table(module, DT_STRTAB);
  return first && names ? (DynamicSymbols){first, first + count, names} : (DynamicSymbols){0};
}

DynamicSymbols dynamic_symbols(const struct link_map *module) { return list(module, false); }
DynamicSymbols dynamic_unhashed(const struct link_map *module) { return list(module, true); }

bool dynamic_imports(const struct link_map *module, const char *name) {
  DynamicSymbols symbols = dynamic_unhashed(module);
  for (const ElfW(Sym) *symbol = symbols.first; symbol < symbols.end; symbol++)
    if (symbol->st_shndx == SHN_UNDEF && symbols.names[symbol->st_name] == *name &&
        strcmp(symbols.names + symbol->st_name, name) == 0)
      return true;
  return false;
}

/* Those that name no symbol come first, and a large library has hundreds of thousands. */
Relocations dynamic_relocations(const struct link_map *module, int table_tag, int size_tag) {
  const ElfW(Rela) *first = dynamic_table(module, table_tag);
  if (!first) return (Relocations){0};
  return (Relocations){first + (table_tag == DT_RELA ? dynamic_value(module, DT_RELACOUNT) : 0),
                       first + dynamic_value(module, size_tag) / sizeof *first};
}
