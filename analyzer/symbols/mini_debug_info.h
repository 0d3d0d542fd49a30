/* MiniDebugInfo: Fedora and its kin keep a stripped file's functions in a section of it, as another
 * ELF file that xz has compressed. */
#ifndef HEAPLEDGER_SYMBOLS_MINI_DEBUG_INFO_H
#define HEAPLEDGER_SYMBOLS_MINI_DEBUG_INFO_H

#include "symbols/elf_file.h"

/* NULL if `file` has none, or it is damaged. It lacks the symbols that `file` exports. */
ElfFile *mini_debug_info_open(const ElfFile *file);

#endif
