/* The DWARF units of a module, wherever they are: in its debug file, in a file that dwz shares
 * between modules, or split into .dwo files. */
#ifndef HEAPLEDGER_SYMBOLS_UNITS_H
#define HEAPLEDGER_SYMBOLS_UNITS_H

#include "symbols/elf_file.h"
#include "symbols/scopes.h"
#include "symbols/symbolizer.h"

typedef struct Units Units;

/* NULL if the debug information cannot be read, or lacks its shared file. `file` must outlive it.
 */
Units *units_open(const ElfFile *file, const SymbolOptions *options);
void units_close(Units *units);

Dwarf *units_dwarf(const Units *units);
const ElfFile *units_file(const Units *units); /* That of the Dwarf. */

/* Sets `*unit` to the unit whose line table covers `address`, if there is one. */
bool units_find(Units *units, uint64_t address, Dwarf_Die *unit);

/* The scopes of the unit that holds `die`, or of its split half. They live as long as `units`. */
const UnitScopes *units_scopes(Units *units, Dwarf_Die *die);

/* Whether a unit that was asked for has its scopes in a .dwo file that could not be read. */
bool units_missed_split_unit(const Units *units);

#endif
