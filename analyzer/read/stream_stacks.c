#include "read/stream_stacks.h"

void stream_stacks_clear(StreamStacks *own) {
  for (size_t i = 0; i < G_N_ELEMENTS(own->pages); i++) g_free(own->pages[i]);
  vector_clear(&own->path);
  vector_clear(&own->shown_of_kept);
}

static void set_slot(StreamStacks *own, uint32_t slot, StackId stack) {
  StackId **page = &own->pages[slot / SLOTS_PER_PAGE];
  if (!*page) *page = g_new0(StackId, SLOTS_PER_PAGE);
  (*page)[slot % SLOTS_PER_PAGE] = stack;
}

uint32_t stream_stacks_define(StreamStacks *own, const FrameMap *map, Cursor *cursor) {
  uint32_t slot = (uint32_t)get_bytes(&cursor->at, 2);
  size_t kept = get_bytes(&cursor->at, 2);
  size_t depth = kept + get_bytes(&cursor->at, 2);
  cursor->failed = cursor->at > cursor->end || kept > own->depth || depth > STACK_CAPACITY;
  if (cursor->failed) return 0;

  PathStep *path = VECTOR_AT(&own->path, PathStep, depth) - depth;
  uint16_t *shown_of = VECTOR_AT(&own->shown_of_kept, uint16_t, depth) - depth;
  size_t shown = shown_of[kept];
  for (size_t i = kept; i < depth; i++) {
    uint32_t number = get_frame(&cursor->at);
    cursor->failed = cursor->at > cursor->end || number >= map->count;
    if (cursor->failed) return 0;
    path[shown].frame = map->frames[number];
    shown += path[shown].frame != FRAME_HIDDEN;
    shown_of[i + 1] = (uint16_t)shown;
  }
  own->depth = depth;
  set_slot(own, slot, stacks_intern(map->stacks, path, shown_of[kept], shown));
  return slot;
}
