#include "base/packed_array.h"

static PackedGroup describe(const uint32_t *values, size_t count) {
  uint32_t least = values[0], most = values[0], strays = 0;
  for (uint32_t i = 1; i < count; i++) strays |= values[i] ^ (values[0] + i);
  if (!strays) return (PackedGroup){.least = least};
  for (uint32_t i = 1; i < count; i++) {
    least = MIN(least, values[i]);
    most = MAX(most, values[i]);
  }
  return (PackedGroup){.least = least,
                       .width = most - least <= UINT8_MAX ? sizeof(uint8_t) : sizeof(uint32_t)};
}

void packed_array_finish(PackedArray *array) {
  if (!array->count) return;
  size_t last = array->count - 1, count = last % PACKED_GROUP + 1;
  PackedGroup group = describe(array->pending, count);
  group.first = array->units;
  *VECTOR_AT(&array->groups, PackedGroup, last / PACKED_GROUP) = group;
  if (!group.width) return;
  array->units += group.width;
  vector_reserve(&array->distances, array->units, PACKED_GROUP);
  void *distances = (void *)packed_distance(array, group, 0);
  if (group.width == 1)
    for (size_t i = 0; i < count; i++)
      ((uint8_t *)distances)[i] = (uint8_t)(array->pending[i] - group.least);
  else
    for (size_t i = 0; i < count; i++) ((uint32_t *)distances)[i] = array->pending[i] - group.least;
}

void packed_array_clear(PackedArray *array) {
  vector_clear(&array->groups);
  vector_clear(&array->distances);
  array->count = array->units = 0;
}
