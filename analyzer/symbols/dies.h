/* Small questions about one DWARF entry. */
#ifndef HEAPLEDGER_SYMBOLS_DIES_H
#define HEAPLEDGER_SYMBOLS_DIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Bounds chains of references, which a damaged file can make circular. */
enum { MOST_REFERENCES = 16 };

#define FOR_EACH_CHILD(child, parent)                                                              \
  for (Dwarf_Die child, *child##_at = dwarf_child(parent, &child) == 0 ? &child : NULL;            \
       child##_at; child##_at = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number);

/* Moves `*die` to the entry that one of its own attributes refers to, if it has that. */
bool die_follow(Dwarf_Die *die, unsigned reference);

/* The entry that stands where the source declared `die`: inside its class or namespace. */
Dwarf_Die die_declaration(Dwarf_Die die);

/* Moves `*die` to its type, past typedefs and qualifiers. False for void. */
bool die_enter_type(Dwarf_Die *die);

/* Whether it is a class, a struct or a union. */
bool die_is_class(Dwarf_Die *die);

/* Whether a function gives a pointer to void or to bytes. */
bool die_gives_bytes(Dwarf_Die function);

/* The DW_LANG_ of its unit, or -1. */
int die_language(Dwarf_Die *die);

#endif
