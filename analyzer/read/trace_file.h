/* Reads and decompresses parts of a trace. It opens the file on demand, so that thousands of paused
 * readers need no descriptor. */
#ifndef HEAPLEDGER_READ_TRACE_FILE_H
#define HEAPLEDGER_READ_TRACE_FILE_H

#include "base/vector.h"
#include "read/image.h"

#include <lz4frame.h>

typedef struct {
  const char *path;    /* Of a plain file; or of the part that is open. */
  const GArray *parts; /* TracePart, or NULL. */
  int fd;
  LZ4F_dctx *context;
  Vector frame;
} TraceFile;

#define TRACE_FILE(file_path) ((TraceFile){.path = (file_path), .fd = -1})
#define IMAGE_FILE(image) ((TraceFile){.parts = (image)->parts, .fd = -1})

/* Lets go of everything. The file can still be used. */
void trace_file_close(TraceFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceFile, trace_file_close)

/* Returns how many bytes it could read. */
size_t trace_file_read(TraceFile *file, uint64_t position, void *bytes, size_t count);

/* Decompresses the frame that starts at `chunk->position` into `raw`. The chunk's sizes go in as
 * limits, and come out as what the frame has. False unless it is whole and its checksums hold. */
bool trace_file_inflate(TraceFile *file, Chunk *chunk, uint8_t *raw);

/* The pieces of one stream, in order. Start with zeros, but for `index`, which may be NULL. */
typedef struct {
  const StreamIndex *index;
  uint64_t offset; /* In the stream, of the end of the piece that was returned last. */
  guint next;
  bool damaged; /* The stream has ended where more was written. */
  uint8_t *raw;
} StreamPieces;

/* The next piece, followed by PACKED_SLACK zeros; or false at the end. It lasts until the next. */
bool stream_pieces_next(StreamPieces *pieces, TraceFile *file, Cursor *piece);
/* Goes on from `offset` in the stream, with the rest of the piece that holds it. False if the
 * stream is shorter. */
bool stream_pieces_seek(StreamPieces *pieces, TraceFile *file, uint64_t offset, Cursor *piece);
void stream_pieces_clear(StreamPieces *pieces);

#endif
