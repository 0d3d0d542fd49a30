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

static bool is_label(const ChunkLabel *label) {
  return label->magic == LABEL_MAGIC && label->label_bytes == LABEL_BYTES &&
         label->check == label_check(label) && label->raw_bytes <= CHUNK_MAX_BYTES &&
         label->frame_bytes <= MAX_FRAME_BYTES &&
         label->raw_bytes <= (uint64_t)label->frame_bytes * LZ4_MAX_RATIO;
}

/* The position of the first valid label from `position` on, or `limit`. */
static uint64_t find_label(TraceFile *file, uint64_t position, uint64_t limit) {
  uint8_t window[SEARCH_BYTES];
  ChunkLabel label;
  while (position < limit) {
    size_t bytes = trace_file_read(file, position, window, sizeof window);
    if (bytes < sizeof label) break;
    for (size_t i = 0; i + sizeof label <= bytes; i++, position++) {
      memcpy(&label, window + i, sizeof label);
      if (is_label(&label)) return position;
    }
  }
  return limit;
}

static void add_chunk(Image *image, ChunkSurvey *survey, const ChunkLabel *label,
                      uint64_t position) {
  Chunk chunk = {position + sizeof *label, label->offset, label->frame_bytes, label->raw_bytes};
  if (label->stream <= STREAM_END) survey->end = label->stream == STREAM_END ? chunk : (Chunk){0};
  if (label->stream == STREAM_END || label->stream >= STREAM_FIRST_RESERVED) return;
  StreamIndex *stream = chunk_index_stream(image, label->stream);
  stream->broken |= label->offset != stream->bytes;
  image->damaged |= stream->broken && label->stream < STREAM_END;
  if (stream->broken) return;
  g_array_append_val(stream->chunks, chunk);
  stream->bytes += chunk.raw_bytes;
}

/* Label `number` of the file, which is at `position`. False if the file ends inside it. */
static bool read_label(const Image *image, TraceFile *file, guint number, uint64_t position,
                       ChunkLabel *label) {
  if (number >= image->labels->len)
    return trace_file_read(file, position, label, sizeof *label) == sizeof *label;
  *label = g_array_index(image->labels, ChunkLabel, number);
  return true;
}

ChunkSurvey chunk_index_build(Image *image, TraceFile *file) {
  ChunkSurvey survey = {0};
  uint64_t position = image->intact_bytes = image->header_bytes;
  uint64_t last_frame = position;
  bool after_scan = false;
  for (guint number = 0; position < image->file_bytes; number++) {
    ChunkLabel label = {0};
    bool whole_label = read_label(image, file, number, position, &label);
    uint64_t end = position + sizeof label + label.frame_bytes;
    if (is_label(&label) && end <= image->file_bytes) {
      if (position == image->intact_bytes) {
        if (number == image->labels->len) g_array_append_val(image->labels, label);
        image->intact_bytes = end;
      }
      add_chunk(image, &survey, &label, position);
      after_scan = label.stream >= STREAM_FIRST_SCAN;
      last_frame = position + sizeof label;
      position = end;
      continue;
    }
    /* Either this label is damaged, or the frame before it is shorter than it said. */
    uint64_t next =
        find_label(file, is_label(&label) ? position + 1 : last_frame, image->file_bytes);
    survey.cut_tail = next == image->file_bytes && (!whole_label || is_label(&label));
    /* A `snapshot` that was killed in mid-write spoils only its own scan. */
    if (!survey.cut_tail && !(after_scan && next < position)) {
      image->damaged = true;
      survey.last_damage = position;
    }
    after_scan = false;
    last_frame = position = next;
  }
  return survey;
}

static gboolean distrust_tail(void *number, void *data, void *damage) {
  StreamIndex *stream = data;
  if (GPOINTER_TO_UINT(number) == STREAM_DEFINITIONS || stream->number >= STREAM_END) return false;
  const GArray *chunks = stream->chunks;
  stream->broken |= chunks->len > 0 &&
                    g_array_index(chunks, Chunk, chunks->len - 1).position < *(uint64_t *)damage;
  return false;
}

void chunk_index_distrust_tails(Image *image, const ChunkSurvey *survey) {
  g_tree_foreach(image->streams, distrust_tail, &(uint64_t){survey->last_damage});
}
