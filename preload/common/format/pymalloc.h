/* What both sides know of pymalloc, CPython's allocator for small objects. It maps arenas, cuts
 * them into pools, and fills each pool with blocks of one size. */
#ifndef HEAPLEDGER_FORMAT_PYMALLOC_H
#define HEAPLEDGER_FORMAT_PYMALLOC_H

#include <stdbool.h>
#include <stdint.h>

enum {
  PYMALLOC_ALIGNMENT = 16,
  PYMALLOC_LARGEST_BLOCK = 512, /* For more, and for nothing, it calls malloc. */
  PYMALLOC_POOL_HEADER_BYTES = 48,
  /* The small ones are those of 3.9, and of later builds without the radix tree. */
  PYMALLOC_SMALL_POOL_BYTES = 4 << 10,
  PYMALLOC_SMALL_ARENA_BYTES = 256 << 10,
};

/* The recorder's map of arenas is a pointer for each region of the address space: NULL, or to a bit
 * for each of its units. */
enum { ARENA_ADDRESS_BITS = 48, ARENA_REGION_SHIFT = 33, ARENA_UNIT_SHIFT = 12 };
enum {
  ARENA_REGIONS = 1 << (ARENA_ADDRESS_BITS - ARENA_REGION_SHIFT),
  ARENA_REGION_UNITS = 1 << (ARENA_REGION_SHIFT - ARENA_UNIT_SHIFT),
  ARENA_UNIT_BYTES = 1 << ARENA_UNIT_SHIFT,
  ARENA_WORD_BITS = 64,
};

static inline uint64_t arena_region_number(uint64_t address) {
  return (address >> ARENA_REGION_SHIFT) % ARENA_REGIONS;
}

static inline uint64_t arena_unit_number(uint64_t address) {
  return (address >> ARENA_UNIT_SHIFT) % ARENA_REGION_UNITS;
}

static inline bool pymalloc_serves(uint64_t size) { return size - 1 < PYMALLOC_LARGEST_BLOCK; }

static inline uint64_t pymalloc_block_bytes(uint64_t size) {
  return (size + PYMALLOC_ALIGNMENT - 1) & -(uint64_t)PYMALLOC_ALIGNMENT;
}

#endif
