/* Where glibc's malloc has its blocks, as its own headers tell. The recorder keeps no table of
 * blocks, so this is how a scan knows which block a word points into.
 *
 * Every block starts at a block of the atlas, or lies in an area that is called unknown. The atlas
 * may have more blocks than are live: it takes small free chunks for blocks. */
#ifndef HEAPLEDGER_SCAN_ATLAS_H
#define HEAPLEDGER_SCAN_ATLAS_H

#include "common/format/glibc.h"
#include "common/scan/state.h"

enum {
  LARGE_CHUNK_BYTES = 5 << 10, /* A page and a header are still small. */
  CELL_BYTES = 1 << 10,        /* So that few small chunks share one with a large chunk. */
  BITS_PER_WORD = 64,
};

/* Fills `scan->atlas`, and emits its areas if it is complete. It stays empty with another
 * allocator, and while a block is being resized. */
void atlas_make(Scanner *scan);
void atlas_release(Scanner *scan);

/* The area that holds `address`. There is one for every address. */
Area atlas_area_at(const Scanner *scan, uint64_t address);

/* The first large chunk that ends above `address`, or the end of the list. */
const HeapChunk *atlas_large_chunk_from(const Atlas *atlas, uint64_t address);

/* The chunk that holds an address of a AREA_HEAP. */
HeapChunk atlas_chunk_at(const Atlas *atlas, const Area *heap, uint64_t address);

/* The block after the one that holds an address of a AREA_HEAP, or the end of that. */
uint64_t area_next_block(const Area *heap, uint64_t address);

/* Notes that a chunk is glibc's own or in one of its caches, if chunks are listed. False if they
 * are not, no chunk starts there, or it was known. */
bool atlas_note_unused(const Scanner *scan, uint64_t block);

static inline bool area_bit(const Area *heap, const uint64_t *bits, uint64_t address) {
  uint64_t bit = (address - heap->range.start) / GLIBC_ALIGNMENT;
  return bits[bit / BITS_PER_WORD] >> bit % BITS_PER_WORD & 1;
}

static inline void area_set_bit(const Area *heap, uint64_t *bits, uint64_t address) {
  uint64_t bit = (address - heap->range.start) / GLIBC_ALIGNMENT;
  bits[bit / BITS_PER_WORD] |= UINT64_C(1) << bit % BITS_PER_WORD;
}

/* Whether a block starts in the same 16 bytes as `address`. */
static inline bool area_has_block_by(const Area *heap, uint64_t address) {
  return area_bit(heap, heap->starts, address);
}

static inline bool area_is_unused(const Area *heap, uint64_t block) {
  return area_bit(heap, heap->unused, block);
}

static inline uint32_t *area_cell(const Area *heap, uint64_t address) {
  return &heap->cells[(address - heap->range.start) / CELL_BYTES];
}

#endif
