/* Left to itself, libdw inflates every compressed debug section with zlib, which for libc takes
 * longer than all the rest of a small report. Before 0.189 it takes one that zstd compressed for
 * missing. This inflates only what we read, with libdeflate or libzstd. */
#ifndef HEAPLEDGER_SYMBOLS_INFLATE_H
#define HEAPLEDGER_SYMBOLS_INFLATE_H

#include "symbols/elf_file.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_OTHER } Compression;

/* Of `file`'s sections for functions and lines. Tools leave those alone that would not shrink. */
Compression debug_compression(const ElfFile *file);

/* An image in memory of those sections, inflated. NULL if one is damaged or of an unknown kind. */
ElfFile *inflate_debug_sections(const ElfFile *file);

#endif
