/* The input is records, scans and buffers of a few processes, which this wraps in valid files. */
#include "common/file/chunk.h"
#include "index/store.h"
#include "support/fuzz.h"
#include "support/pieces.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY "made"

enum { MAX_IMAGES = 4 };

typedef struct {
  int images;
  uint64_t offsets[UINT8_MAX + 1]; /* How long each kind's stream is, in the current image. */
} Writer;

static char *path_of(int image, const char *suffix) {
  return g_strdup_printf(DIRECTORY "/%d.1%s", image, suffix);
}

static int open_file(const Writer *writer, const char *suffix, int flags) {
  g_autofree char *path = path_of(writer->images, suffix);
  int fd = open(path, O_WRONLY | O_CREAT | flags, S_IRUSR | S_IWUSR);
  g_assert(fd >= 0);
  return fd;
}

static void append_to_trace(const Writer *writer, const Chunk *chunk, bool tagged) {
  static LZ4F_cctx *context;
  if (!context) LZ4F_createCompressionContext(&context, LZ4F_VERSION);
  g_autofree uint8_t *packed = g_malloc(CHUNK_BOUND(chunk->bytes));
  size_t size = tagged ? chunk_pack(context, packed, chunk)
                       : frame_pack(context, packed, chunk->records, chunk->bytes);
  int fd = open_file(writer, TRACE_SUFFIX, O_APPEND);
  g_assert(write(fd, packed, size) == (ssize_t)size);
  close(fd);
}

static void write_buffer(const Writer *writer, const Chunk *piece, off_t start, off_t room) {
  int fd = open_file(writer, BUFFERS_SUFFIX, 0);
  g_assert(pwrite(fd, piece->records, piece->bytes, start) == (ssize_t)piece->bytes);
  if (lseek(fd, 0, SEEK_END) < start + room) g_assert(ftruncate(fd, start + room) == 0);
  close(fd);
}

static void add_piece(Writer *writer, uint8_t kind, const uint8_t *content, size_t size) {
  uint32_t number = kind % PIECE_NUMBERS;
  Chunk chunk = {number, writer->offsets[kind], content, size};
  writer->offsets[kind] += size;
  switch (kind - number) {
  case PIECE_IMAGE:
    if (writer->images == MAX_IMAGES) return;
    *writer = (Writer){.images = writer->images + 1};
    return append_to_trace(writer, &chunk, false);
  case PIECE_CHUNK: return append_to_trace(writer, &chunk, true);
  case PIECE_SCAN: chunk.stream += STREAM_FIRST_SCAN; return append_to_trace(writer, &chunk, true);
  case PIECE_END: return append_to_trace(writer, &(Chunk){STREAM_END, 0, content, size}, true);
  case PIECE_BUFFERS_HEAD: return write_buffer(writer, &chunk, 0, BUFFERS_HEAD_BYTES);
  case PIECE_BUFFER: return write_buffer(writer, &chunk, buffer_file_offset(number), BUFFER_BYTES);
  }
}

static void remove_earlier_files(void) {
  mkdir(DIRECTORY, S_IRWXU);
  unlink(DIRECTORY "/" INDEX_FILE_NAME); /* So that a failure comes from its input alone. */
  for (int image = 0; image <= MAX_IMAGES; image++) {
    g_autofree char *trace = path_of(image, TRACE_SUFFIX);
    g_autofree char *buffers = path_of(image, BUFFERS_SUFFIX);
    unlink(trace);
    unlink(buffers);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  remove_earlier_files();
  Writer writer = {0};
  const uint8_t *end = data + size;
  const uint8_t *mark = memmem(data, size, PIECE_MARK, PIECE_MARK_BYTES);
  while (mark && end - mark > PIECE_MARK_BYTES) {
    const uint8_t *content = mark + PIECE_MARK_BYTES + 1;
    mark = memmem(content, end - content, PIECE_MARK, PIECE_MARK_BYTES);
    add_piece(&writer, content[-1], content, (mark ? mark : end) - content);
  }
  fuzz_report(DIRECTORY, size);
  return 0;
}
