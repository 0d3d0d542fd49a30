#include "common/scan/pointers.h"

#include "common/scan/output.h"

enum { PREFETCH_WORDS = 4 * GROUP_WORDS };

static inline uint64_t untagged(uint64_t word) {
  return word & ((UINT64_C(1) << POINTER_ADDRESS_BITS) - 1);
}

/* A tag in the top bits, as in a NaN box, is not stored. The word counts as an interior pointer. */
static inline uint64_t as_stored(uint64_t word) {
  return untagged(word) | (word != untagged(word));
}

static inline Range nearest_target(const Scanner *scan, uint64_t address) {
  return nearest_range(scan->targets, scan->target_count, address);
}

static inline bool all_zeros(const uint64_t *group) {
  uint64_t bits = group[0] | group[GROUP_WORDS / 2];
  if (bits) return false;
  for (unsigned i = 0; i < GROUP_WORDS; i++) bits |= group[i];
  return !bits;
}

/* A bit for each word of a group that lies in a lane. It has no branch to mispredict. */
static inline uint64_t find_candidates(const uint64_t *group, Range low, Range high) {
  if (all_zeros(group)) return 0;
  uint64_t mask = 0;
#pragma GCC unroll 8
  for (unsigned i = GROUP_WORDS; i-- > 0;) {
    uint64_t address = untagged(group[i]);
    mask += mask + ((int)range_holds(low, address) | range_holds(high, address));
  }
  return mask;
}

typedef struct {
  uint64_t last[POINTER_LANES];
  Range recent[POINTER_LANES]; /* The target that each lane hit last. */
} Encoder;

static inline uint8_t *put_group(const Scanner *scan, Encoder *encoder, uint8_t *start,
                                 const uint64_t *group) {
  Range high = scan->lanes[1];
  uint64_t mask = find_candidates(group, scan->lanes[0], high);
  uint8_t *out = start + sizeof mask;
  for (uint64_t rest = mask; rest; rest &= rest - 1) {
    uint64_t pointer = as_stored(group[__builtin_ctzll(rest)]);
    unsigned lane = pointer >= high.start;
    if (!range_holds(encoder->recent[lane], pointer)) {
      Range target = nearest_target(scan, pointer);
      if (!range_holds(target, pointer)) {
        mask ^= rest & -rest;
        continue;
      }
      encoder->recent[lane] = target;
    }
    out = put_pointer(encoder->last, lane, out, pointer);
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
    if (range_holds(nearest_target(scan, pointer), pointer)) words[kept++] = pointer;
  }
  return kept;
}
