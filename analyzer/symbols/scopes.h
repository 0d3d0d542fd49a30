/* The functions, inlined calls, classes and namespaces of one DWARF unit, from one walk over it.
 * libdw's own dwarf_getscopes walks the unit again for every address. */
#ifndef HEAPLEDGER_SYMBOLS_SCOPES_H
#define HEAPLEDGER_SYMBOLS_SCOPES_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct UnitScopes UnitScopes;

UnitScopes *unit_scopes_new(Dwarf_Die *unit);
void unit_scopes_free(UnitScopes *scopes);

/* Sets `*scope` to the innermost function or inlined call at `address`, if there is one. */
bool unit_scopes_at(const UnitScopes *scopes, uint64_t address, Dwarf_Die *scope);

/* Moves `*scope` to the scope around it. False if there is none but the unit. */
bool unit_scopes_leave(const UnitScopes *scopes, Dwarf_Die *scope);

/* Whether the line table may describe `address` by code that the linker discarded. Such code is
 * left at address 0, so a long function reaches into the first pages of the real code. */
bool unit_scopes_shadowed(const UnitScopes *scopes, uint64_t address);

/* Adds the addresses of `die` to a range index. Returns the end of its discarded code, or 0. */
uint64_t add_die_ranges(GArray *index, Dwarf_Die *die, uint64_t value);

#endif
