/* What DWARF says about an address: its inlined calls, with their names, files and lines. */
#ifndef HEAPLEDGER_SYMBOLS_DEBUG_INFO_H
#define HEAPLEDGER_SYMBOLS_DEBUG_INFO_H

#include "symbols/elf_file.h"
#include "symbols/symbolizer.h"

#include <elfutils/libdw.h>

/* NULL if it cannot be read. Names go into `strings`. It and `file` must outlive the result. */
DebugInfo *debug_info_open(const ElfFile *file, const SymbolOptions *options,
                           GStringChunk *strings);
void debug_info_close(DebugInfo *info);

/* Appends each SourceFrame at `address`, innermost first, or none if no unit covers it. The last
 * is named `function`, unless that is NULL. */
void debug_info_frames(DebugInfo *info, uint64_t address, const char *function, GArray *frames);

/* The entries (Dwarf_Die) of those frames' functions. The caller frees the array. */
GArray *debug_info_functions(DebugInfo *info, uint64_t address);

/* Moves `*scope` to the class, namespace or function around it, if there is one. */
bool debug_info_leave_scope(DebugInfo *info, Dwarf_Die *scope);

/* The name of a function or a class, with those around it. NULL if it has none. g_free it. */
char *debug_info_qualified_name(DebugInfo *info, Dwarf_Die scope);

/* Sets `*unit` to the one that has the code at `address`, if any has. */
bool debug_info_unit(DebugInfo *info, uint64_t address, Dwarf_Die *unit);

Dwarf *debug_info_dwarf(const DebugInfo *info);
/* The file that has its sections, which are not compressed. */
const ElfFile *debug_info_file(const DebugInfo *info);

/* Whether any answer so far may lack inlined calls, for want of a .dwo file. */
bool debug_info_missed_inlines(const DebugInfo *info);

#endif
