/* 32-bit numbers that are appended once and then read at random. Where neighbours lie close, each
 * takes about a byte, and where they count up by one, a quarter of that. */
#ifndef HEAPLEDGER_BASE_PACKED_ARRAY_H
#define HEAPLEDGER_BASE_PACKED_ARRAY_H

#include "base/vector.h"
#include "common/os/compiler.h"

enum { PACKED_GROUP = 32 };

typedef struct {
  uint32_t least;
  uint32_t
      width : 3; /* Of each number's distance from `least`: 1 or 4; or 0 if that is its place. */
  uint32_t first : 29; /* Of those distances, in units of PACKED_GROUP bytes. */
} PackedGroup;

/* Start with zeros. */
typedef struct {
  Vector groups, distances;
  size_t count, units;
  uint32_t pending[PACKED_GROUP];
} PackedArray;

/* Call it after the last append, and before the first read. */
void packed_array_finish(PackedArray *array);
void packed_array_clear(PackedArray *array);

static inline void packed_array_append(PackedArray *array, uint32_t value) {
  array->pending[array->count++ % PACKED_GROUP] = value;
  if (array->count % PACKED_GROUP == 0) packed_array_finish(array);
}

static inline PackedGroup packed_group(const PackedArray *array, size_t index) {
  return ((const PackedGroup *)array->groups.items)[index / PACKED_GROUP];
}

static inline const void *packed_distance(const PackedArray *array, PackedGroup group,
                                          size_t index) {
  return (const char *)array->distances.items + (size_t)group.first * PACKED_GROUP +
         index % PACKED_GROUP * group.width;
}

static inline uint32_t packed_array_get(const PackedArray *array, size_t index) {
  PackedGroup group = packed_group(array, index);
  if (!group.width) return group.least + index % PACKED_GROUP;
  const void *distance = packed_distance(array, group, index);
  return group.least +
         (group.width == 1 ? *(const uint8_t *)distance : *(const uint32_t *)distance);
}

/* Two hints, to be given in this order some time before a read. */
ALWAYS_INLINE void packed_array_prefetch_group(const PackedArray *array, size_t index) {
  __builtin_prefetch((const PackedGroup *)array->groups.items + index / PACKED_GROUP);
}

ALWAYS_INLINE void packed_array_prefetch(const PackedArray *array, size_t index) {
  PackedGroup group = packed_group(array, index);
  if (group.width) __builtin_prefetch(packed_distance(array, group, index));
}

#endif
