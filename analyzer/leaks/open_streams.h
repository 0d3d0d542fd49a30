/* glibc lists every open FILE, so each would be reachable although the program has dropped it. The
 * list's links therefore hold nothing. But it is usual to leave a log or an input to the exit, so
 * the streams of a stack that has only a few open are held all the same. */
#ifndef HEAPLEDGER_LEAKS_OPEN_STREAMS_H
#define HEAPLEDGER_LEAKS_OPEN_STREAMS_H

#include "read/scan_layout.h"
#include "replay/block_index.h"
#include "replay/state.h"

enum { MOST_STREAMS_LEFT_TO_EXIT = 4 };

typedef struct {
  uint8_t *bits;  /* By place in the index: is it a stream? NULL if none is. */
  GArray *spared; /* uint32_t: the places of those that are held all the same. */
} OpenStreams;

OpenStreams open_streams_find(const ProcessState *state, const ScanLayout *layout,
                              const BlockIndex *index);
void open_streams_clear(OpenStreams *streams);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenStreams, open_streams_clear)

static inline bool is_open_stream(const OpenStreams *streams, uint32_t place) {
  return streams->bits && streams->bits[place / CHAR_BIT] >> place % CHAR_BIT & 1;
}

#endif
