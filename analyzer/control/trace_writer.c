#include "control/trace_writer.h"

#include "common/file/chunk.h"
#include "common/os/sys.h"

/* The first frame of a trace is the only one with no tag. */
static bool write_packed(int fd, const Chunk *chunk, bool has_tag) {
  g_autofree uint8_t *packed = g_malloc(CHUNK_BOUND(chunk->bytes));
  LZ4F_cctx *context = NULL;
  LZ4F_createCompressionContext(&context, LZ4F_VERSION);
  size_t bytes = has_tag ? chunk_pack(context, packed, chunk)
                         : frame_pack(context, packed, chunk->records, chunk->bytes);
  LZ4F_freeCompressionContext(context);
  errno = bytes ? (int)-sys_write_all(fd, packed, bytes) : ENOMEM;
  return !errno;
}

bool trace_write_header(int fd, const Header *header) {
  g_autofree uint8_t *raw = g_malloc(HEADER_MAX_BYTES);
  g_autofree Masking *masking = g_new(Masking, 1);
  return write_packed(fd, &(Chunk){.records = raw, .bytes = header_encode(raw, header, masking)},
                      false);
}

bool trace_write_end(int fd, const End *end) {
  g_autofree uint8_t *raw = g_malloc(HEADER_MAX_BYTES);
  return write_packed(fd, &(Chunk){STREAM_END, 0, raw, end_encode(raw, end)}, true);
}

void stream_write_bytes(StreamWriter *writer, const void *records, size_t bytes) {
  if (!writer->error &&
      !write_packed(writer->fd, &(Chunk){writer->stream, writer->bytes, records, bytes}, true))
    writer->error = errno;
  writer->bytes += bytes;
}

void stream_write(StreamWriter *writer, RecordType type, const Field *fields, size_t count) {
  g_autofree uint8_t *raw = g_malloc(record_bytes(type, fields, count));
  stream_write_bytes(writer, raw, (size_t)(put_record(raw, type, fields, count) - raw));
}
