#include "read/remnant.h"

#include "read/buffers.h"
#include "read/trace_file.h"

#include <string.h>

/* The fold's own compression does far better on records that lz4 has left as they are. */
static const LZ4F_preferences_t BARELY_COMPRESSED = {
    .frameInfo = {.blockSizeID = LZ4F_max4MB, .contentChecksumFlag = LZ4F_contentChecksumEnabled},
    .compressionLevel = -65536};

typedef struct {
  const Remnant *remnant;
  Archive *archive;
  TraceFile file;
  Vector raw, frame;
} Copier;

/* Returns the size of the frame. */
static size_t pack(Copier *copier, size_t bytes) {
  size_t bound = LZ4F_compressFrameBound(bytes, &BARELY_COMPRESSED);
  vector_reserve(&copier->frame, bound, 1);
  size_t packed =
      LZ4F_compressFrame(copier->frame.items, bound, copier->raw.items, bytes, &BARELY_COMPRESSED);
  return archive_require(copier->archive, !LZ4F_isError(packed)) ? packed : 0;
}

static void put_chunk(Copier *copier, uint32_t stream, uint64_t offset, size_t bytes) {
  ChunkTag tag = {.magic = TAG_MAGIC,
                  .tag_bytes = TAG_BYTES,
                  .stream = stream,
                  .raw_bytes = bytes,
                  .offset = offset,
                  .frame_bytes = pack(copier, bytes)};
  tag.check = tag_check(&tag);
  ARCHIVE(copier->archive, tag);
  archive_bytes(copier->archive, copier->frame.items, tag.frame_bytes);
}

/* Returns how many bytes it has. */
static size_t fetch(Copier *copier, Chunk chunk) {
  vector_reserve(&copier->raw, chunk.raw_bytes + 1, 1);
  bool is_whole = trace_file_inflate(&copier->file, &chunk, copier->raw.items);
  return archive_require(copier->archive, is_whole) ? chunk.raw_bytes : 0;
}

static const Chunk *chunk_before_end(const Copier *copier, const StreamIndex *stream, guint index) {
  const Chunk *chunk =
      index < stream->chunks->len ? &g_array_index(stream->chunks, Chunk, index) : NULL;
  return chunk && chunk->position < copier->remnant->end ? chunk : NULL;
}

static void copy_chunks(Copier *copier, const StreamIndex *stream, guint first) {
  for (const Chunk *chunk; (chunk = chunk_before_end(copier, stream, first)); first++)
    put_chunk(copier, stream->number, chunk->offset, fetch(copier, *chunk));
}

/* An empty chunk says where the stream goes on. */
static void copy_events(Copier *copier, const StreamIndex *stream) {
  uint64_t read = copier->remnant->bytes_read(copier->remnant->self, stream->number);
  uint64_t start = stream->start;
  guint first = 0;
  for (const Chunk *chunk;
       (chunk = chunk_before_end(copier, stream, first)) && start + chunk->raw_bytes <= read;
       first++)
    start += chunk->raw_bytes;
  put_chunk(copier, stream->number, start, 0);
  copy_chunks(copier, stream, first);
}

static void copy_first_record(Copier *copier, const StreamIndex *stream) {
  const Chunk *chunk = chunk_before_end(copier, stream, 0);
  size_t bytes = chunk ? fetch(copier, *chunk) : 0;
  Cursor records = cursor_over(copier->raw.items, bytes);
  if (bytes && cursor_record(&records, &(Record){0}))
    put_chunk(copier, stream->number, 0, bytes - cursor_left(&records));
}

static bool is_needless_scan(const Remnant *remnant, const StreamIndex *stream) {
  const GArray *scans = remnant->image->scans;
  for (guint i = 0; i < scans->len; i++)
    if (g_array_index(scans, ScanInfo, i).stream == stream)
      return !remnant->needs_scan(remnant->self, i + 1);
  return false;
}

static gboolean copy_stream(void *number G_GNUC_UNUSED, void *data, void *self) {
  Copier *copier = self;
  const StreamIndex *stream = data;
  if (stream_has_events(stream->number)) {
    if (!(copier->remnant->flags & FOLDED_ALL_EVENTS)) copy_events(copier, stream);
  } else if (is_needless_scan(copier->remnant, stream)) {
    copy_first_record(copier, stream);
  } else {
    copy_chunks(copier, stream, 0);
  }
  return copier->archive->failed;
}

void remnant_save_trace(void *self, Archive *archive) {
  const Remnant *remnant = self;
  const Image *image = remnant->image;
  Copier copier = {remnant, archive, .file = IMAGE_FILE(image)};
  Chunk header = {.frame_bytes = image->header_bytes, .raw_bytes = MOST_HEADER_BYTES};
  size_t frame_bytes = pack(&copier, fetch(&copier, header));
  archive_bytes(archive, copier.frame.items, frame_bytes);
  g_tree_foreach(image->streams, copy_stream, &copier);
  if (remnant->flags & FOLDED_ALL_FILES && image->end_chunk.frame_bytes)
    put_chunk(&copier, STREAM_END, 0, fetch(&copier, image->end_chunk));
  trace_file_close(&copier.file);
  vector_clear(&copier.raw);
  vector_clear(&copier.frame);
}

/* Once no event is left, only the definitions' buffer is of use. */
void remnant_save_buffers(void *self, Archive *archive) {
  const Remnant *remnant = self;
  g_autoptr(Buffers) buffers = buffers_read(remnant->image);
  if (!archive_require(archive, buffers && !buffers->damaged)) return;
  if (remnant->flags & FOLDED_ALL_EVENTS)
    buffers->head.streams = MIN(buffers->head.streams, STREAM_FIRST_EVENTS);
  buffers_save(buffers, archive);
}
