#include "read/chunk_index.h"

#include "base/order.h"

#include <string.h>

enum { SEARCH_BYTES = 16384, MAX_FRAME_BYTES = 2 * CHUNK_MAX_BYTES, LZ4_MAX_RATIO = 256 };

static int compare_numbers(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return ORDER_OF(a, b);
}

static void stream_free(void *data) {
  StreamIndex *stream = data;
  g_array_unref(stream->chunks);
  g_clear_pointer(&stream->tail, g_bytes_unref);
  g_free(stream);
}

GTree *chunk_index_new_streams(void) {
  return g_tree_new_full(compare_numbers, NULL, NULL, stream_free);
}

StreamIndex *chunk_index_stream(Image *image, uint32_t number) {
  StreamIndex *stream = g_tree_lookup(image->streams, GUINT_TO_POINTER(number));
  if (stream) return stream;
  stream = g_new(StreamIndex, 1);
  *stream = (StreamIndex){.number = number, .chunks = g_array_new(false, false, sizeof(Chunk))};
  g_tree_insert(image->streams, GUINT_TO_POINTER(number), stream);
  return stream;
}

static bool is_tag(const ChunkTag *tag) {
  return tag->magic == TAG_MAGIC && tag->tag_bytes == TAG_BYTES && tag->check == tag_check(tag) &&
         tag->raw_bytes <= CHUNK_MAX_BYTES && tag->frame_bytes <= MAX_FRAME_BYTES &&
         tag->raw_bytes <= (uint64_t)tag->frame_bytes * LZ4_MAX_RATIO;
}

/* The position of the first valid tag from `position` on, or `limit`. */
static uint64_t find_tag(TraceFile *file, uint64_t position, uint64_t limit) {
  uint8_t window[SEARCH_BYTES];
  ChunkTag tag;
  while (position < limit) {
    size_t bytes = trace_file_read(file, position, window, sizeof window);
    if (bytes < sizeof tag) break;
    for (size_t i = 0; i + sizeof tag <= bytes; i++, position++) {
      memcpy(&tag, window + i, sizeof tag);
      if (is_tag(&tag)) return position;
    }
  }
  return limit;
}

static void add_chunk(Image *image, TraceEnding *ending, const ChunkTag *tag, uint64_t position) {
  Chunk chunk = {position + sizeof *tag, tag->offset, tag->frame_bytes, tag->raw_bytes};
  if (tag->stream <= STREAM_END) ending->end = tag->stream == STREAM_END ? chunk : (Chunk){0};
  if (tag->stream == STREAM_END || tag->stream >= STREAM_FIRST_RESERVED) return;
  StreamIndex *stream = chunk_index_stream(image, tag->stream);
  if (image->folded && position < image->folded->trace.bytes && !tag->raw_bytes) {
    if (!stream->bytes) stream->start = stream->bytes = MIN(tag->offset, INT64_MAX);
    return;
  }
  stream->broken |= tag->offset != stream->bytes;
  image->damaged |= stream->broken && tag->stream < STREAM_END;
  if (stream->broken) return;
  g_array_append_val(stream->chunks, chunk);
  stream->bytes += chunk.raw_bytes;
}

/* Tag `number` of the file, which is at `position`. False if the file ends inside it. */
static bool read_tag(const Image *image, TraceFile *file, guint number, uint64_t position,
                     ChunkTag *tag) {
  if (number >= image->tags->len)
    return trace_file_read(file, position, tag, sizeof *tag) == sizeof *tag;
  *tag = g_array_index(image->tags, ChunkTag, number);
  return true;
}

TraceEnding chunk_index_build(Image *image, TraceFile *file) {
  TraceEnding ending = {0};
  uint64_t position = image->intact_bytes = image->header_bytes;
  uint64_t last_frame = position;
  bool after_scan = false;
  for (guint number = 0; position < image->file_bytes; number++) {
    ChunkTag tag = {0};
    bool whole_tag = read_tag(image, file, number, position, &tag);
    uint64_t end = position + sizeof tag + tag.frame_bytes;
    if (is_tag(&tag) && end <= image->file_bytes) {
      if (position == image->intact_bytes) {
        if (number == image->tags->len) g_array_append_val(image->tags, tag);
        image->intact_bytes = end;
      }
      add_chunk(image, &ending, &tag, position);
      after_scan = tag.stream >= STREAM_FIRST_SCAN;
      last_frame = position + sizeof tag;
      position = end;
      continue;
    }
    /* Either this tag is damaged, or the frame before it is shorter than it said. */
    uint64_t next = find_tag(file, is_tag(&tag) ? position + 1 : last_frame, image->file_bytes);
    ending.cut_tail = next == image->file_bytes && (!whole_tag || is_tag(&tag));
    /* A `snapshot` that was killed in mid-write spoils only its own scan. */
    if (!ending.cut_tail && !(after_scan && next < position)) {
      image->damaged = true;
      ending.last_damage = position;
    }
    after_scan = false;
    last_frame = position = next;
  }
  return ending;
}

static gboolean distrust_tail(void *number, void *data, void *damage) {
  StreamIndex *stream = data;
  if (GPOINTER_TO_UINT(number) == STREAM_DEFINITIONS || stream->number >= STREAM_END) return false;
  const GArray *chunks = stream->chunks;
  stream->broken |= chunks->len > 0 &&
                    g_array_index(chunks, Chunk, chunks->len - 1).position < *(uint64_t *)damage;
  return false;
}

void chunk_index_distrust_tails(Image *image, const TraceEnding *ending) {
  g_tree_foreach(image->streams, distrust_tail, &(uint64_t){ending->last_damage});
}
