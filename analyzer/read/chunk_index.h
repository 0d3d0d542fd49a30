/* Finds the chunks of a trace by their labels, without decompressing any. */
#ifndef HEAPLEDGER_READ_CHUNK_INDEX_H
#define HEAPLEDGER_READ_CHUNK_INDEX_H

#include "read/trace_file.h"

typedef struct {
  Chunk end;     /* The last RECORD_END's, if nothing takes it back; else zeros. */
  bool cut_tail; /* The file ends inside a chunk, as it does while one is being written. */
} ChunkSurvey;

/* Fills the image's `streams` from `position` on, and sets `damaged` for any other fault. */
ChunkSurvey chunk_index_build(Image *image, TraceFile *file, uint64_t position);

/* The stream of that number, which is added if it is new. */
StreamIndex *chunk_index_stream(Image *image, uint32_t number);
GTree *chunk_index_new_streams(void);

#endif
