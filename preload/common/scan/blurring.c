#include "common/scan/blurring.h"

enum {
  /* How far before the next block a request can end: a header, rounding, and a remainder that was
   * too small to split off. */
  CHUNK_SLACK_BYTES = GLIBC_SIZE_FIELD_BYTES + GLIBC_ALIGNMENT + GLIBC_SMALLEST_CHUNK,
  MOST_ALIGNMENT = 2 << 20,
  ARRAY_COOKIE_BYTES = 16, /* What new[] puts before the elements. */
  OBJECT_BYTES =
      LARGE_CHUNK_BYTES, /* Base classes and members that objects are held by begin within this. */
  CONTROL_GROUP_BYTES = 8, /* Or twice that, with wider vectors. */
};

static bool is_word_aligned(uint64_t address) { return address % sizeof(uint64_t) == 0; }

/* A SwissTable, such as Rust's HashMap, is held by its control bytes, which end its block: one for
 * each of a power of two of buckets, and a group more. */
static bool is_at_control_bytes(uint64_t bytes_left, uint64_t slack) {
  uint64_t buckets = UINT64_C(1) << (63 - __builtin_clzll(bytes_left - CONTROL_GROUP_BYTES));
  return bytes_left - buckets <= slack + 2 * CONTROL_GROUP_BYTES;
}

static bool has_known_form(AddressRange block, uint64_t slack, uint64_t address) {
  uint64_t offset = address - block.start;
  if (!is_word_aligned(address)) return false;
  if (address < PLAIN_NUMBER_LIMIT) return offset <= ARRAY_COOKIE_BYTES;
  return offset <= OBJECT_BYTES || is_at_control_bytes(block.end - address, slack);
}

/* Only the analyzer knows where in the last `slack` bytes the request ends. A pointer past that,
 * such as an array's end, must not come to hold the block. */
static uint64_t blur_in_block(AddressRange block, uint64_t slack, uint64_t address) {
  uint64_t inside = block.start + 1;
  if (block.end - address > slack) return has_known_form(block, slack, address) ? address : inside;
  if (address >= PLAIN_NUMBER_LIMIT || address == block.start) return address;
  return larger(address - address % sizeof(uint64_t), inside);
}

/* A mapping is rounded up to pages, and has room to align its block. */
static uint64_t mapped_slack(uint64_t block) {
  return SCAN_PAGE_BYTES + CHUNK_SLACK_BYTES + smaller(block & -block, MOST_ALIGNMENT);
}

/* Any aligned word may be the start of a block. */
static uint64_t blur_blindly(uint64_t address) {
  if (address >= PLAIN_NUMBER_LIMIT || is_word_aligned(address)) return address;
  return address - address % sizeof(uint64_t) + 1;
}

uint64_t blur_slowly(const Atlas *atlas, const Area *area, uint64_t address) {
  if (area->kind == AREA_UNKNOWN) return blur_blindly(address);
  if (area->kind == AREA_BLOCK)
    return blur_in_block(area->range, mapped_slack(area->range.start), address);
  HeapChunk chunk = atlas_chunk_at(atlas, area, address);
  if (chunk.is_free) return 0;
  return blur_in_block(chunk.range, CHUNK_SLACK_BYTES, address);
}
