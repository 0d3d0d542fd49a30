/* The shape of glibc's malloc heap and streams on 64-bit CPUs, which the scanner and the analyzer
 * rely on. */
#ifndef HEAPLEDGER_FORMAT_GLIBC_H
#define HEAPLEDGER_FORMAT_GLIBC_H

#include <stdint.h>

enum {
  GLIBC_SIZE_FIELD_BYTES = 8, /* A block's header, just before it. */
  GLIBC_CHUNK_FLAGS = 7,      /* The low bits of that. */
  GLIBC_PREVIOUS_IN_USE = 1,
  GLIBC_FENCE_BYTES = 16,  /* A chunk of this size ends the part of a heap that glibc uses. */
  GLIBC_HEADER_BYTES = 16, /* From a chunk to its block: also the end of the block before. */
  GLIBC_ALIGNMENT = 16,
  GLIBC_SMALLEST_CHUNK = 32,
  GLIBC_HEAP_BYTES = 64 << 20, /* The size and alignment of the heaps of all arenas but the main. */
  GLIBC_FIRST_THRESHOLD = 128 << 10, /* For both mmap and trim. */
  GLIBC_HIGHEST_MMAP_THRESHOLD = 32 << 20,
};

/* A FILE. The program's own word in one from fopencookie() follows the table of its functions. */
enum {
  GLIBC_FILE_MAGIC = 0xfbad,
  GLIBC_FILE_MAGIC_SHIFT = 16,
  GLIBC_FILE_CHAIN_OFFSET = 104,
  GLIBC_FILE_COOKIE_OFFSET = 224,
};

/* What a request takes up, header included. */
static inline uint64_t glibc_chunk_bytes(uint64_t size) {
  uint64_t bytes =
      (size + GLIBC_SIZE_FIELD_BYTES + GLIBC_ALIGNMENT - 1) & -(uint64_t)GLIBC_ALIGNMENT;
  return bytes < GLIBC_SMALLEST_CHUNK ? GLIBC_SMALLEST_CHUNK : bytes;
}

#endif
