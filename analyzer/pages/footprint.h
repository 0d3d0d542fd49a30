/* How much room an allocator gives a block. */
#ifndef HEAPLEDGER_PAGES_FOOTPRINT_H
#define HEAPLEDGER_PAGES_FOOTPRINT_H

#include "base/address_ranges.h"
#include "common/format/glibc.h"
#include "common/format/pymalloc.h"
#include "common/format/scan.h"
#include "common/os/arithmetic.h"
#include "common/os/compiler.h"
#include "replay/state.h"

/* Wherever a parameter is called `page`, it is this. */
static inline uint64_t page_size_of(const Process *process) {
  return process->image->header.page_size;
}

static inline uint64_t page_floor(uint64_t address, uint64_t page) { return address & -page; }

static inline uint64_t page_ceiling(uint64_t address, uint64_t page) {
  return page_floor(address + page - 1, page);
}

static inline bool uses_glibc(const Process *process) {
  return process->image->header.flags & PROCESS_GLIBC_MALLOC;
}

/* Alone, or beside an allocator that was diverted. */
static inline bool may_use_glibc(const Process *process) {
  return process->image->header.flags & (PROCESS_GLIBC_MALLOC | PROCESS_TWO_ALLOCATORS);
}

/* Until then, glibc before 2.42 has not set up its main arena. */
static inline bool has_used_malloc(const Figures *figures) {
  return figures->traits & JOINED_LATE || figures->totals[ON_MALLOC].allocated.blocks ||
         figures->inherited_bytes[ON_MALLOC];
}

/* Whether some of its live blocks are not known, so that a hole need not be free. */
static inline bool is_blind(const ProcessState *state) {
  return process_sampled(state->process) ||
         state->figures.traits & (HEAP_UNKNOWN | OLD_HEAP_UNKNOWN) ||
         state->figures.missing & (MISSING_PAUSED | MISSING_UNSEEN);
}

/* jemalloc and mimalloc have four size classes between powers of two, and tcmalloc's are finer.
 * None of them touches the pages that it adds to a large block. */
static inline uint64_t size_class_bytes(uint64_t size, uint64_t page) {
  enum { CLASS_BITS = 2, QUANTUM = 16, TINY = 8 };
  if (size <= TINY) return TINY;
  uint64_t step = UINT64_C(1) << (g_bit_storage(size - 1) - 1 - CLASS_BITS);
  step = CLAMP(step, QUANTUM, page);
  return (size + step - 1) & -step;
}

static inline AddressRange block_range(const Block *block) {
  return (AddressRange){block->address, block->address + block->size};
}

/* The whole pages of a block that has a mapping of its own. */
static inline AddressRange direct_footprint(AddressRange block, uint64_t page) {
  return (AddressRange){page_floor(block.start, page), page_ceiling(block.end, page)};
}

/* With its header and rounding. */
ALWAYS_INLINE AddressRange block_footprint(const Block *block, bool glibc, uint64_t page) {
  if (block_is_object(block))
    return (AddressRange){block->address, block->address + pymalloc_block_bytes(block->size)};
  if (!glibc)
    return (AddressRange){block->address, block->address + size_class_bytes(block->size, page)};
  uint64_t start = block->address - GLIBC_SIZE_FIELD_BYTES;
  return (AddressRange){start, start + glibc_chunk_bytes(block->size)};
}

/* Whether it starts where glibc would put a block that has a mapping of its own. */
static inline bool starts_like_a_mapping(const Block *block, uint64_t page) {
  if (block->size < page) return false;
  uint64_t offset = block->address & (page - 1);
  /* Its alignment is not known, but it takes all of the last page. */
  if (block_was_found(block)) return ((offset + block->size) & (page - 1)) == 0;
  uint64_t alignment = UINT64_C(1) << MIN(block->alignment_log2, g_bit_storage(page - 1));
  return offset == (MAX(alignment, GLIBC_ALIGNMENT) & (page - 1));
}

#endif
