#include "resident/heap_shape.h"

HeapShape *heap_shape_new(const ProcessState *state, uint64_t time) {
  HeapShape *shape = g_new(HeapShape, 1);
  *shape = (HeapShape){
      .state = state,
      .index = block_index_new(state->live),
      .time = time,
      .page = page_size_of(state->process),
      .segments = g_array_new(FALSE, FALSE, sizeof(Segment)),
      .held = g_array_new(FALSE, FALSE, sizeof(HeldChunk)),
      .resident = range_set_new(),
      .swapped = range_set_new(),
      .arenas = 1,
      .users = g_array_new(FALSE, FALSE, sizeof(ArenaUser)),
      .top_pad = GLIBC_FIRST_THRESHOLD,
  };
  return shape;
}

void heap_shape_free(HeapShape *shape) {
  if (!shape) return;
  block_index_free(shape->index);
  GArray *arrays[] = {shape->segments, shape->held, shape->resident, shape->swapped, shape->users};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_free(shape);
}

uint32_t heap_shape_next_direct(const HeapShape *shape, uint32_t place) {
  const BlockIndex *index = shape->index;
  while (place < index->count) {
    const Segment *segment = ranges_find(shape->segments, block_index_start(index, place), NULL);
    if (!segment) break;
    uint32_t beyond = block_index_first_above(index, segment->range.end);
    place = MAX(place + 1, beyond);
  }
  return place;
}
