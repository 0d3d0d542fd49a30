/* usage: make_seed TRACE... >SEED
 * Turns intact traces, with their buffers files, into an input for the `streams` target. */
#include "common/format/container.h"
#include "pieces.h"
#include "read/buffers.h"

#include <glib.h>
#include <lz4frame.h>
#include <stdio.h>

static void print_piece(unsigned kind, const void *content, size_t size) {
  printf(PIECE_MARK "%c", kind);
  fwrite(content, 1, size, stdout);
}

/* Returns the size of the frame. */
static size_t print_frame(unsigned kind, const char *frame, size_t available) {
  static char raw[CHUNK_MAX_BYTES];
  size_t size = sizeof raw;
  LZ4F_dctx *context = NULL;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  if (LZ4F_decompress(context, raw, &size, frame, &available, NULL) != 0) g_error("a bad frame");
  LZ4F_freeDecompressionContext(context);
  print_piece(kind, raw, size);
  return available;
}

static unsigned kind_of(uint32_t stream) {
  if (stream == STREAM_END) return PIECE_END;
  return stream < STREAM_END ? PIECE_CHUNK + stream : PIECE_SCAN + stream - STREAM_FIRST_SCAN;
}

static void print_trace(const char *path) {
  g_autofree char *bytes = NULL;
  size_t size = 0;
  if (!g_file_get_contents(path, &bytes, &size, NULL)) g_error("cannot read %s", path);
  for (size_t at = print_frame(PIECE_IMAGE, bytes, size); at < size;) {
    ChunkTag tag;
    memcpy(&tag, bytes + at, sizeof tag);
    at += sizeof tag;
    at += print_frame(kind_of(tag.stream), bytes + at, size - at);
  }
}

static void print_buffers(const char *trace) {
  g_autofree char *path = buffers_path_of(trace), *bytes = NULL;
  if (!g_file_get_contents(path, &bytes, NULL, NULL)) return;
  const BuffersHead *head = (const BuffersHead *)bytes;
  print_piece(PIECE_BUFFERS_HEAD, head,
              offsetof(BuffersHead, own_regions) + head->own_region_count * sizeof(OwnRegion));
  for (uint32_t stream = 0; stream < head->streams; stream++) {
    const Buffer *buffer = (const Buffer *)(bytes + buffer_file_offset(stream));
    print_piece(PIECE_BUFFER + stream, buffer,
                BUFFER_HEAD_BYTES + buffer->published - buffer->base);
  }
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    print_trace(argv[i]);
    print_buffers(argv[i]);
  }
  return 0;
}
