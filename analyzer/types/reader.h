/* Turns DWARF entries into types, each when it is opened. */
#ifndef HEAPLEDGER_TYPES_READER_H
#define HEAPLEDGER_TYPES_READER_H

#include "types/finder.h"
#include "types/store.h"

/* The type that `die` is. It is not opened. */
Type *type_of_die(Types *types, DebugInfo *info, Dwarf_Die die);

/* The type that `die` has, or NULL for void. */
Type *type_in_die(Types *types, DebugInfo *info, Dwarf_Die die);

/* That of a class's or a function's template parameter, counting only types. Or NULL. */
Type *type_of_parameter(Types *types, DebugInfo *info, Dwarf_Die die, unsigned index);

Finder *types_finder(Types *types, DebugInfo *info);

#endif
