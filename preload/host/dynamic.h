/* Reads a loaded module's dynamic section. A hook may do so, since the loader is not called. */
#ifndef HEAPLEDGER_HOST_DYNAMIC_H
#define HEAPLEDGER_HOST_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The table that the entry with that tag points to, or NULL. */
const void *dynamic_table(const struct link_map *module, int tag);

/* What the module itself exports under `name`, or NULL. */
const void *dynamic_symbol(const struct link_map *module, const char *name);
/* The size of that, or 0. */
uintptr_t dynamic_symbol_bytes(const struct link_map *module, const char *name);
/* Whether it refers to `name` in another module. That is quick also in a large one. */
bool dynamic_imports(const struct link_map *module, const char *name);

typedef struct {
  ElfW(Sym) * first, *end;
  const char *names;
} DynamicSymbols;

DynamicSymbols dynamic_symbols(const struct link_map *module);
/* A part of those that holds the imports. */
DynamicSymbols dynamic_unhashed(const struct link_map *module);

/* In an entry of DT_VERSYM: only old programs get that version. */
enum { VERSION_IS_OLD = 0x8000 };

typedef struct {
  const ElfW(Rela) * first, *end;
} Relocations;

/* Those of one table that may name a symbol. */
Relocations dynamic_relocations(const struct link_map *module, int table_tag, int size_tag);

#endif
