/* Finds the chunks of a trace by their tags, without decompressing any. */
#ifndef HEAPLEDGER_READ_CHUNK_INDEX_H
#define HEAPLEDGER_READ_CHUNK_INDEX_H

#include "read/trace_file.h"

typedef struct {
  Chunk end;            /* The last RECORD_END's, if nothing takes it back; else zeros. */
  bool cut_tail;        /* The file ends inside a chunk, as it does while one is being written. */
  uint64_t last_damage; /* Where the last bytes start that belong to no known chunk, or 0. */
} TraceEnding;

/* Fills the image's `streams`, first from the `tags` that it has and then from the file. Sets
 * `damaged` for any other fault. */
TraceEnding chunk_index_build(Image *image, TraceFile *file);

/* A chunk that lost its tag may have been the last of any stream that has none after it. This
 * marks those streams as broken. Call it unless the buffers file says how long each stream is. */
void chunk_index_distrust_tails(Image *image, const TraceEnding *ending);

/* The stream of that number, which is added if it is new. */
StreamIndex *chunk_index_stream(Image *image, uint32_t number);
GTree *chunk_index_new_streams(void);

#endif
