/* Writes the format of common/format/pack.h. A module's rows come first, and then the module. */
#ifndef HEAPLEDGER_SYMBOLS_PACK_WRITER_H
#define HEAPLEDGER_SYMBOLS_PACK_WRITER_H

#include "symbols/pack_reader.h"

typedef struct PackWriter PackWriter;

PackWriter *pack_writer_new(void);
/* Frees it. `totals` may be NULL. */
GBytes *pack_writer_finish(PackWriter *writer, PackTotals *totals);

/* In order of address. `symbol` is the function according to the symbol table. */
void pack_add_call(PackWriter *writer, uint64_t return_offset, const char *symbol,
                   SourceFrame call);
void pack_add_address(PackWriter *writer, ModuleSymbols *module, uint64_t return_offset);
/* A table as in symbol_table.h. */
void pack_add_variables(PackWriter *writer, const GArray *table);
void pack_add_module(PackWriter *writer, const ModuleIdentity *identity);

void pack_copy_calls(PackWriter *writer, const PackedAddress *from);
/* With all its rows. */
void pack_copy_module(PackWriter *writer, const PackedModule *from);

#endif
