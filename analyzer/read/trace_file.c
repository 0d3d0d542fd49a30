#include "read/trace_file.h"

#include "common/format/packed.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void trace_file_close(TraceFile *file) {
  if (file->fd >= 0) close(file->fd);
  LZ4F_freeDecompressionContext(file->context);
  vector_clear(&file->frame);
  *file = (TraceFile){file->path, file->parts, .fd = -1};
}

static int descriptor_of(TraceFile *file) {
  if (file->fd < 0) file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return file->fd;
}

static size_t read_at(int fd, uint64_t position, void *bytes, size_t count) {
  ssize_t got = fd < 0 ? 0 : pread(fd, bytes, count, (off_t)position);
  return got > 0 ? (size_t)got : 0;
}

static size_t read_part(TraceFile *file, uint64_t position, void *bytes, size_t count) {
  const TracePart *part = trace_part_at(file->parts, position);
  if (!part) return 0;
  uint64_t offset = position - part->position;
  count = MIN(count, part->bytes - offset);
  if (part->folded) return folded_read(part->folded, part->place, offset, bytes, count);
  if (part->pinned >= 0) return read_at(part->pinned, part->skipped + offset, bytes, count);
  if (file->path != part->path && file->fd >= 0) {
    close(file->fd);
    file->fd = -1;
  }
  file->path = part->path;
  return read_at(descriptor_of(file), part->skipped + offset, bytes, count);
}

size_t trace_file_read(TraceFile *file, uint64_t position, void *bytes, size_t count) {
  if (!file->parts) return read_at(descriptor_of(file), position, bytes, count);
  size_t done = 0;
  for (size_t some = 1; some && done < count; done += some)
    some = read_part(file, position + done, (char *)bytes + done, count - done);
  return done;
}

/* A frame with no checksum could be damaged without anyone knowing. */
static bool is_checked_frame(const uint8_t *frame, size_t bytes) {
  enum { FLAGS_AT = 4, BLOCK_CHECKSUMS = 0x10, CONTENT_CHECKSUM = 0x04 };
  const uint32_t magic = LZ4_FRAME_MAGIC;
  return bytes > FLAGS_AT && memcmp(frame, &magic, sizeof magic) == 0 &&
         frame[FLAGS_AT] & (BLOCK_CHECKSUMS | CONTENT_CHECKSUM);
}

bool trace_file_inflate(TraceFile *file, Chunk *chunk, uint8_t *raw) {
  vector_reserve(&file->frame, chunk->frame_bytes, 1);
  size_t frame_bytes =
      trace_file_read(file, chunk->position, file->frame.items, chunk->frame_bytes);
  if (!is_checked_frame(file->frame.items, frame_bytes)) return false;
  if (!file->context && LZ4F_isError(LZ4F_createDecompressionContext(&file->context, LZ4F_VERSION)))
    return false;

  size_t raw_bytes = chunk->raw_bytes;
  LZ4F_resetDecompressionContext(file->context);
  bool whole =
      LZ4F_decompress(file->context, raw, &raw_bytes, file->frame.items, &frame_bytes, NULL) == 0;
  chunk->frame_bytes = (uint32_t)frame_bytes;
  chunk->raw_bytes = (uint32_t)raw_bytes;
  return whole;
}

static uint8_t *make_room(StreamPieces *pieces, size_t bytes) {
  pieces->raw = g_realloc(pieces->raw, bytes + PACKED_SLACK);
  memset(pieces->raw + bytes, 0, PACKED_SLACK);
  return pieces->raw;
}

static size_t load_chunk(StreamPieces *pieces, TraceFile *file, Chunk tagged) {
  Chunk found = tagged;
  pieces->damaged = !trace_file_inflate(file, &found, make_room(pieces, tagged.raw_bytes)) ||
                    found.raw_bytes != tagged.raw_bytes || found.frame_bytes != tagged.frame_bytes;
  return tagged.raw_bytes;
}

static size_t load_tail(StreamPieces *pieces, GBytes *tail) {
  size_t bytes = g_bytes_get_size(tail);
  memcpy(make_room(pieces, bytes), g_bytes_get_data(tail, NULL), bytes);
  return bytes;
}

bool stream_pieces_next(StreamPieces *pieces, TraceFile *file, Cursor *piece) {
  const StreamIndex *index = pieces->index;
  if (!index || pieces->damaged) return false;
  guint chunks = index->chunks->len;
  if (pieces->next >= chunks + (index->tail != NULL)) {
    pieces->damaged = index->broken;
    return false;
  }
  size_t bytes = pieces->next < chunks
                     ? load_chunk(pieces, file, g_array_index(index->chunks, Chunk, pieces->next))
                     : load_tail(pieces, index->tail);
  if (pieces->damaged) return false;
  pieces->next++;
  pieces->offset += bytes;
  *piece = cursor_over(pieces->raw, bytes);
  return true;
}

/* The first chunk that ends above `offset`, or their count. */
static guint chunk_above(const GArray *chunks, uint64_t offset) {
  guint low = 0;
  for (guint high = chunks->len; low < high;) {
    guint middle = low + (high - low) / 2;
    const Chunk *chunk = &g_array_index(chunks, Chunk, middle);
    if (chunk->offset + chunk->raw_bytes > offset)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

bool stream_pieces_seek(StreamPieces *pieces, TraceFile *file, uint64_t offset, Cursor *piece) {
  const StreamIndex *index = pieces->index;
  *piece = (Cursor){0};
  if (offset < index->start) return false;
  if (offset >= index->bytes) {
    pieces->next = index->chunks->len + (index->tail != NULL);
    pieces->offset = offset;
    return offset == index->bytes;
  }
  pieces->next = chunk_above(index->chunks, offset);
  uint64_t start = pieces->offset = pieces->next < index->chunks->len
                                        ? g_array_index(index->chunks, Chunk, pieces->next).offset
                                        : index->bytes - g_bytes_get_size(index->tail);
  if (stream_pieces_next(pieces, file, piece)) cursor_take(piece, offset - start);
  return true;
}

void stream_pieces_clear(StreamPieces *pieces) { g_clear_pointer(&pieces->raw, g_free); }
