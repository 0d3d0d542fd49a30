#include "common/scan/pointers.h"

#include "common/scan/blurring.h"
#include "common/scan/output.h"

enum { PREFETCH_WORDS = 4 * GROUP_WORDS };

static inline uint64_t untagged(uint64_t word) {
  return word & ((UINT64_C(1) << POINTER_ADDRESS_BITS) - 1);
}

/* A tag in the top bits is not stored. Unless the CPU ignores it, as it would not a NaN box, the
 * word counts as an interior pointer. */
static inline uint64_t as_stored(uint64_t word) {
  return untagged(word) | (arch_untagged(word) != untagged(word));
}

static inline bool all_zeros(const uint64_t *group) {
  uint64_t bits = group[0] | group[GROUP_WORDS / 2];
  if (bits) return false;
  for (unsigned i = 0; i < GROUP_WORDS; i++) bits |= group[i];
  return !bits;
}

/* address_in() with no branch to mispredict. A lane never ends before it starts. */
static inline int is_in_lane(AddressRange lane, uint64_t address) {
  return address - lane.start < lane.end - lane.start;
}

/* A bit for each word of a group that lies in a lane. */
static inline uint64_t find_candidates(const uint64_t *group, AddressRange low, AddressRange high) {
  if (all_zeros(group)) return 0;
  uint64_t mask = 0;
#pragma GCC unroll 8
  for (unsigned i = GROUP_WORDS; i-- > 0;) {
    uint64_t address = untagged(group[i]);
    mask += mask + (is_in_lane(low, address) | is_in_lane(high, address));
  }
  return mask;
}

typedef struct {
  uint64_t last[POINTER_LANES];
  Area areas[POINTER_LANES]; /* The one that each lane hit last. */
} Encoder;

static inline uint8_t *put_group(const Scanner *scan, Encoder *encoder, uint8_t *start,
                                 const uint64_t *group) {
  AddressRange high = scan->lanes[1];
  uint64_t mask = find_candidates(group, scan->lanes[0], high);
  uint8_t *out = start + sizeof mask;
  for (uint64_t rest = mask; rest; rest &= rest - 1) {
    uint64_t pointer = as_stored(group[__builtin_ctzll(rest)]);
    unsigned lane = pointer >= high.start;
    Area *area = &encoder->areas[lane];
    if (!address_in(area->range, pointer)) *area = atlas_area_at(scan, pointer);
    pointer = blur(&scan->atlas, area, pointer);
    if (pointer)
      out = put_pointer(encoder->last, lane, out, pointer);
    else
      mask ^= rest & -rest;
  }
  put_bytes(start, mask, sizeof mask);
  return out;
}

/* A group is read backwards, which the CPU does not foresee. A prefetch never faults. */
static inline void prefetch_group(const uint64_t *group) {
  for (size_t offset = 0; offset < GROUP_BYTES; offset += CACHE_LINE_BYTES)
    __builtin_prefetch((const char *)group + offset);
}

void pointers_emit(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes) {
  Encoder encoder = {0};
  uint8_t *out = scan->encoded;
  uint8_t *end = out; /* Empty groups are left out at both ends. */
  for (size_t done = 0; done < bytes; done += GROUP_BYTES, words += GROUP_WORDS) {
    prefetch_group(words + PREFETCH_WORDS);
    uint8_t *next = put_group(scan, &encoder, out, words);
    if (next != out + sizeof(uint64_t)) end = next;
    if (end == scan->encoded)
      address += GROUP_BYTES;
    else
      out = next;
  }
  if (end == scan->encoded) return;
  scan_emit(scan, SCAN_RECORD_POINTERS,
            FIELDS(NUMBER(address), BYTES(scan->encoded, (uint64_t)(end - scan->encoded))));
}

size_t pointers_keep(const Scanner *scan, uint64_t *words, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t pointer = as_stored(words[i]);
    Area area = atlas_area_at(scan, pointer);
    pointer = blur(&scan->atlas, &area, pointer);
    if (pointer) words[kept++] = pointer;
  }
  return kept;
}
