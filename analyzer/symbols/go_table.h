/* Finds Go's own table of functions in a file. It outlasts `strip`. */
#ifndef HEAPLEDGER_SYMBOLS_GO_TABLE_H
#define HEAPLEDGER_SYMBOLS_GO_TABLE_H

#include "common/go/function_table.h"
#include "symbols/elf_file.h"

typedef struct {
  GoTable table, extras;
} GoTables;

/* It points into `file`, and has no functions if that has no Go in it. */
GoTables go_tables_of(const ElfFile *file);

/* Adds its functions to a table of symbols. See symbols/symbol_table.h. */
void go_table_add_symbols(const GoTable *table, GArray *symbols);

/* Appends a SourceFrame for each call at `address`, innermost first, or none. */
void go_tables_add_frames(const GoTables *tables, uint64_t address, GStringChunk *strings,
                          GArray *frames);

#endif
