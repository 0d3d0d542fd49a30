/* Finds the entry around a DWARF entry without a walk over its unit, which in C++ has a million.
 * It lists only the children of the scopes on the way down. */
#ifndef HEAPLEDGER_SYMBOLS_PARENTS_H
#define HEAPLEDGER_SYMBOLS_PARENTS_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

/* What it remembers. g_hash_table_unref it. */
GHashTable *parents_new(void);

/* Moves `*die` to the class, namespace or function around it. False if there is only the unit. */
bool parents_leave(GHashTable *parents, Dwarf_Die *die);

#endif
