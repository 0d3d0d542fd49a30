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
    /* An object in no segment is in an arena from before the recording. */
    if (!segment && !block_is_object(block_index_at(index, place))) break;
    uint32_t beyond = segment ? block_index_first_above(index, segment->range.end) : 0;
    place = MAX(place + 1, beyond);
  }
  return place;
}

void heap_shape_add_pymalloc(HeapShape *shape) {
  g_autoptr(GArray) others = g_array_copy(shape->segments);
  LiveIterator blocks = live_blocks(shape->state->live, LIVE_ALLOCATOR);
  for (const Block *block; (block = live_next(&blocks));) {
    Segment segment = {block_range(block), shape->arenas, .is_pymalloc = true};
    uint64_t free_until = UINT64_MAX;
    if (!block_is_arena(block) || ranges_find(others, block->address, &free_until) ||
        free_until < segment.range.end)
      continue;
    g_array_append_val(shape->segments, segment);
    shape->has_pymalloc = true;
  }
  shape->arenas += shape->has_pymalloc;
  ranges_sort(shape->segments);
}
