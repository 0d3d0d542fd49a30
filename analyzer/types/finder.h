/* Finds the DWARF entries that no table lists: a variable by its address, and the definition of a
 * class that another unit only declares. */
#ifndef HEAPLEDGER_TYPES_FINDER_H
#define HEAPLEDGER_TYPES_FINDER_H

#include "symbols/debug_info.h"

typedef struct Finder Finder;

Finder *finder_new(DebugInfo *info);
void finder_free(Finder *finder);

/* The unit with the code at that address is searched first from now on. */
void finder_hint(Finder *finder, uint64_t code);

/* `address` is that of its first byte, less the load bias. */
bool finder_variable(Finder *finder, uint64_t address, Dwarf_Die *variable);

/* Moves `*type` from a declaration to its definition. Fails if C units disagree on it. */
bool finder_define(Finder *finder, Dwarf_Die *type);

/* The same by a qualified name. */
bool finder_class(Finder *finder, const char *name, Dwarf_Die *type);

#endif
