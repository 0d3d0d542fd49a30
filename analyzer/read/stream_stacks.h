/* The stacks that one event stream has defined, by slot. */
#ifndef HEAPLEDGER_READ_STREAM_STACKS_H
#define HEAPLEDGER_READ_STREAM_STACKS_H

#include "base/vector.h"
#include "common/format/packed.h"
#include "read/cursor.h"
#include "read/stacks.h"

/* What the frame numbers of one trace stand for. */
typedef struct {
  Stacks *stacks;
  const FrameId *frames;
  size_t count;
  FrameId frame_limit; /* One more than the highest id that there is. */
} FrameMap;

#define FRAME_HIDDEN UINT32_MAX /* In a FrameMap: it is left out of stacks. */

/* Slots come in pages, so that memory follows the definitions that were read. */
enum { SLOTS_PER_PAGE = 512 };

/* Start with zeros. */
typedef struct {
  StackId *pages[STACK_SLOTS / SLOTS_PER_PAGE];
  Vector path;          /* PathStep: the stack defined last, without its hidden frames. */
  Vector shown_of_kept; /* uint16_t: how many of its first N frames are not hidden. */
  size_t depth;         /* With the hidden ones. */
  size_t interned;      /* Steps of `path` that have more than their frame. */
} StreamStacks;

/* Reads a definition from after its tag, and returns its slot. PACKED_SLACK bytes must follow the
 * cursor's end. */
uint32_t stream_stacks_define(StreamStacks *own, const FrameMap *map, Cursor *cursor);
void stream_stacks_clear(StreamStacks *own);

void stream_stacks_archive(StreamStacks *own, const FrameMap *map, Archive *archive);

static inline StackId stream_stacks_at(const StreamStacks *own, uint32_t slot) {
  const StackId *page = own->pages[slot / SLOTS_PER_PAGE];
  return page ? page[slot % SLOTS_PER_PAGE] : NO_STACK;
}

#endif
