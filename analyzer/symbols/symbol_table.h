/* The functions or the variables in an ELF symbol table, sorted by address. */
#ifndef HEAPLEDGER_SYMBOLS_SYMBOL_TABLE_H
#define HEAPLEDGER_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/range_index.h"

typedef enum { SYMBOLS_OF_FUNCTIONS, SYMBOLS_OF_VARIABLES } SymbolKind;

/* Visits every symbol of `file`, in its order. */
typedef void (*SymbolVisitor)(void *self, const Elf64_Sym *symbol, const char *name);
void symbol_table_visit(const ElfFile *file, SymbolVisitor visit, void *self);

/* Adds the symbols of `file` to a range index. Each value points to a raw name, inside `file`. */
void symbol_table_add(GArray *table, const ElfFile *file, SymbolKind kind);

/* The symbol that covers `address`, or NULL. Of aliases, the one that programmers write. */
const IndexedRange *symbol_table_find(const GArray *table, uint64_t address);

/* Adds the raw names of all that start where `symbol` does. */
void symbol_table_aliases(const GArray *table, const IndexedRange *symbol, GPtrArray *names);

/* From the address of each slot that the loader fills to the raw name of its symbol. */
GHashTable *symbol_table_imports(const ElfFile *file);

static inline const char *symbol_raw_name(const IndexedRange *symbol) {
  return GSIZE_TO_POINTER(symbol->value);
}

#endif
