/* Left to itself, libdw inflates every compressed debug section with zlib, which for libc takes
 * longer than all the rest of a small report. This inflates only what we read, with libdeflate. */
#ifndef HEAPLEDGER_SYMBOLS_INFLATE_H
#define HEAPLEDGER_SYMBOLS_INFLATE_H

#include "symbols/elf_file.h"

/* An image in memory of `file`'s sections for functions and lines, inflated. NULL if they are not
 * compressed with zlib, or are damaged: libdw can then be given `file` itself. */
ElfFile *inflate_debug_sections(const ElfFile *file);

#endif
