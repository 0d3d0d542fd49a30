#include "host/dynamic.h"

#include <stdbool.h>
#include <string.h>

uintptr_t dynamic_value(const struct link_map *module, int tag) {
  const ElfW(Dyn) *entry = module->l_ld;
  while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader adds the load bias, unless the dynamic section is read-only. */
const void *dynamic_table(const struct link_map *module, int tag) {
  uintptr_t table = dynamic_value(module, tag);
  return (const void *)(table && table < module->l_addr ? table + module->l_addr : table);
}

typedef struct {
  const ElfW(Sym) * symbols;
  const char *names, *wanted;
} Search;

static bool defines(const Search *search, uint32_t index) {
  const ElfW(Sym) *symbol = &search->symbols[index];
  return symbol->st_shndx != SHN_UNDEF &&
         strcmp(search->names + symbol->st_name, search->wanted) == 0;
}

static uint32_t search_gnu_table(const Search *search, const uint32_t *table) {
  enum { BUCKETS, FIRST_SYMBOL, FILTER_WORDS, HEADER_FIELDS = 4 };
  uint32_t hash = 5381;
  for (const char *letter = search->wanted; *letter; letter++) hash = hash * 33 + (uint8_t)*letter;
  const uint32_t *buckets =
      table + HEADER_FIELDS + table[FILTER_WORDS] * (sizeof(uintptr_t) / sizeof *table);
  const uint32_t *hashes = buckets + table[BUCKETS];
  uint32_t index = table[BUCKETS] ? buckets[hash % table[BUCKETS]] : 0;
  for (; index && index >= table[FIRST_SYMBOL]; index++) {
    uint32_t listed = hashes[index - table[FIRST_SYMBOL]];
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

const void *dynamic_symbol(const struct link_map *module, const char *name) {
  Search search = {dynamic_table(module, DT_SYMTAB), dynamic_table(module, DT_STRTAB), name};
  const uint32_t *gnu = dynamic_table(module, DT_GNU_HASH);
  const uint32_t *old = dynamic_table(module, DT_HASH); /* All that Go's own linker writes. */
  if (!search.symbols || !search.names) return NULL;
  uint32_t index = gnu ? search_gnu_table(&search, gnu) : search_all(&search, old ? old[1] : 0);
  return index ? (const void *)(module->l_addr + search.symbols[index].st_value) : NULL;
}
