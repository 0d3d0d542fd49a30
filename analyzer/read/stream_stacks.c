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
  set_slot(own, slot, stacks_intern(map->stacks, path, MIN(shown_of[kept], own->interned), shown));
  own->interned = shown;
  return slot;
}

static void archive_slots(StreamStacks *own, uint32_t stack_count, Archive *archive) {
  for (StackId **page = own->pages; page < own->pages + G_N_ELEMENTS(own->pages); page++) {
    uint8_t used = *page != NULL;
    ARCHIVE(archive, used);
    if (!used) continue;
    if (!*page) *page = g_new(StackId, SLOTS_PER_PAGE);
    archive_rows(archive, *page, SLOTS_PER_PAGE, sizeof(StackId));
    for (size_t i = 0; i < SLOTS_PER_PAGE; i++) archive_require(archive, (*page)[i] < stack_count);
  }
}

void stream_stacks_archive(StreamStacks *own, const FrameMap *map, Archive *archive) {
  archive_slots(own, stacks_count(map->stacks), archive);
  own->depth = archive_count(archive, own->depth);
  if (!archive_require(archive, own->depth <= STACK_CAPACITY)) return;
  PathStep *path = VECTOR_AT(&own->path, PathStep, own->depth) - own->depth;
  uint16_t *shown_of = VECTOR_AT(&own->shown_of_kept, uint16_t, own->depth) - own->depth;
  archive_bytes(archive, shown_of + 1, own->depth * sizeof *shown_of);
  for (size_t i = 0; i < own->depth; i++)
    if (!archive_require(archive, (unsigned)(shown_of[i + 1] - shown_of[i]) <= 1)) return;
  for (size_t i = 0; i < shown_of[own->depth]; i++) {
    ARCHIVE(archive, path[i].frame);
    archive_require(archive, path[i].frame < map->frame_limit);
  }
}
