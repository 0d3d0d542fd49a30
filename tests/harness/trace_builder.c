#include "harness/trace_builder.h"

#include "common/file/chunk.h"
#include "common/format/packed.h"

enum { PAGE_BYTES = 4096, ROOM = PACKED_SLACK + MAX_STACK_FRAMES * sizeof(uint32_t) };

typedef struct {
  uint32_t number;
  GByteArray *pending;
  uint64_t flushed, key, time;
  Codec codec;
  uint32_t slot;
  uint32_t stack[MAX_STACK_FRAMES];
  size_t depth;
} Stream;

struct Trace {
  TraceHeader header;
  LZ4F_cctx *compressor;
  GByteArray *file;
  GPtrArray *streams; /* By number. Thread N writes stream N + 1. */
  Stream *current;
  uint64_t key;
  uint8_t scratch[ROOM];
};

static void write_chunk(Trace *trace, Chunk chunk) {
  g_autofree uint8_t *packed = g_malloc(CHUNK_BOUND(chunk.bytes));
  g_byte_array_append(trace->file, packed, chunk_pack(trace->compressor, packed, &chunk));
}

static void flush(Trace *trace, Stream *stream) {
  GByteArray *pending = stream->pending;
  if (pending->len == 0) return;
  write_chunk(trace, (Chunk){stream->number, stream->flushed, pending->data, pending->len});
  stream->flushed += pending->len;
  g_byte_array_set_size(pending, 0);
}

static void stream_free(void *data) {
  Stream *stream = data;
  g_byte_array_unref(stream->pending);
  g_free(stream);
}

static Stream *stream_at(Trace *trace, uint32_t number) {
  while (trace->streams->len <= number) {
    Stream stream = {.number = trace->streams->len, .pending = g_byte_array_new()};
    g_ptr_array_add(trace->streams, g_memdup2(&stream, sizeof stream));
  }
  return trace->streams->pdata[number];
}

/* Adds what was put into `scratch`, up to `end`, to the current stream. */
static void commit(Trace *trace, const uint8_t *end) {
  Stream *stream = trace->current;
  g_byte_array_append(stream->pending, trace->scratch, end - trace->scratch);
  if (stream->pending->len < (trace->header.chunk_bytes ?: BUFFER_DATA_BYTES)) return;
  flush(trace, stream_at(trace, STREAM_DEFINITIONS));
  flush(trace, stream);
}

void trace_record(Trace *trace, RecordType type, const Field *fields, size_t count) {
  cr_assert_leq(record_bytes(type, fields, count), sizeof trace->scratch);
  uint8_t *end = put_record(trace->scratch, type, fields, count);
  if (type >= RECORD_THREAD)
    commit(trace, end);
  else
    g_byte_array_append(stream_at(trace, STREAM_DEFINITIONS)->pending, trace->scratch,
                        end - trace->scratch);
}

static Field text_field(const char *text) { return BYTES(text, strlen(text)); }

static Cut present(const Trace *trace) {
  const Stream *stream = trace->current;
  return (Cut){trace->key, stream->number, stream->flushed + stream->pending->len};
}

static void write_header(Trace *trace) {
  const TraceHeader *header = &trace->header;
  const char *command = header->command ?: "up";
  uint32_t parent = header->forked_from ? header->forked_from->header.pid : 0;
  Cut cut = header->forked_from ? present(header->forked_from) : (Cut){0};
  uint8_t *end =
      put_varint(mempcpy(trace->scratch, TRACE_MAGIC, TRACE_MAGIC_BYTES), FORMAT_VERSION);
  end = put_record(end, RECORD_PROCESS,
                   FIELDS(NUMBER(header->pid), NUMBER(header->pid), NUMBER(parent),
                          NUMBER(header->pid), NUMBER(0), NUMBER(header->page_bytes ?: PAGE_BYTES),
                          NUMBER(PROCESS_NO_EXIT_SCAN | header->flags),
                          NUMBER(header->sample_interval), NUMBER(parent), NUMBER(cut.key),
                          NUMBER(cut.stream), NUMBER(cut.offset), text_field("/made/up"),
                          BYTES(command, strlen(command) + 1)));
  uint8_t frame[CHUNK_BOUND(ROOM)];
  size_t bytes = frame_pack(trace->compressor, frame, trace->scratch, end - trace->scratch);
  g_byte_array_append(trace->file, frame, bytes);
}

Trace *trace_begin(TraceHeader header) {
  Trace *trace = g_new0(Trace, 1);
  trace->header = header;
  trace->file = g_byte_array_new();
  trace->streams = g_ptr_array_new_with_free_func(stream_free);
  cr_assert_not(LZ4F_isError(LZ4F_createCompressionContext(&trace->compressor, LZ4F_VERSION)));
  write_header(trace);
  trace_record(trace, RECORD_MODULE,
               FIELDS(NUMBER(0), NUMBER(0), NUMBER(PAGE_BYTES), text_field("/made/up")));
  for (unsigned frame = 0; frame < TRACE_FRAMES; frame++)
    trace_record(trace, RECORD_FRAME, FIELDS(NUMBER(1), NUMBER(frame)));
  trace_thread(trace, 0);
  return trace;
}

void trace_thread(Trace *trace, unsigned number) {
  Stream *stream = stream_at(trace, STREAM_FIRST_EVENTS + number);
  if (stream == trace->current) return;
  bool is_new = stream->key == 0;
  trace->current = stream;
  commit(trace, put_key(trace->scratch, ++trace->key - stream->key));
  stream->key = trace->key;
  if (!is_new) return;
  g_autofree char *name = g_strdup_printf("thread-%u", number);
  trace_record(trace, RECORD_THREAD, FIELDS(NUMBER(trace->header.pid + number), text_field(name)));
}

void trace_stack(Trace *trace, const uint32_t *frames, size_t depth) {
  enum { SLOT_STRIDE = 12345 };
  Stream *stream = trace->current;
  size_t kept = 0;
  while (kept < MIN(depth, stream->depth) && stream->stack[kept] == frames[kept]) kept++;
  stream->slot = (stream->slot + SLOT_STRIDE) % STACK_SLOTS;
  uint8_t *end = put_stack_define(&stream->codec, trace->scratch, stream->slot, kept, depth - kept);
  for (size_t i = kept; i < depth; i++) {
    end = put_frame(end, FRAME_FIRST_DEFINED + frames[i]);
    stream->stack[i] = frames[i];
  }
  stream->depth = depth;
  commit(trace, end);
}

void trace_allocate(Trace *trace, uint64_t address, uint64_t size) {
  Stream *stream = trace->current;
  commit(trace, put_allocate(&stream->codec, trace->scratch, address, size, stream->slot));
}

void trace_free(Trace *trace, uint64_t address) {
  commit(trace, put_free(&trace->current->codec, trace->scratch, address));
}

void trace_time(Trace *trace, uint64_t ns) {
  commit(trace, put_time(trace->scratch, ns - trace->current->time));
  trace->current->time = ns;
}

void trace_mark(Trace *trace, const char *name) {
  trace_record(trace, RECORD_MARK, FIELDS(text_field(name)));
}

void trace_scan(Trace *trace, const uint8_t *records, size_t bytes) {
  Cut cut = present(trace);
  uint8_t *end = put_record(trace->scratch, RECORD_SCAN,
                            FIELDS(NUMBER(cut.key), NUMBER(cut.stream), NUMBER(cut.offset),
                                   NUMBER(trace->current->time), NUMBER(SCAN_BY_COMMAND)));
  end = mempcpy(end, records, bytes);
  write_chunk(trace, (Chunk){STREAM_FIRST_SCAN, 0, trace->scratch, end - trace->scratch});
}

static void write_end(Trace *trace) {
  Cut cut = present(trace);
  uint8_t *end =
      put_record(trace->scratch, RECORD_END,
                 FIELDS(NUMBER(END_EXIT), NUMBER(0), NUMBER(0), NUMBER(trace->current->time),
                        NUMBER(cut.key), NUMBER(cut.stream), NUMBER(cut.offset)));
  write_chunk(trace, (Chunk){STREAM_END, 0, trace->scratch, end - trace->scratch});
}

const char *trace_end(Trace *trace) {
  for (guint i = 0; i < trace->streams->len; i++) flush(trace, trace->streams->pdata[i]);
  write_end(trace);
  scratch_directory();
  cr_assert_eq(g_mkdir_with_parents(RECORDING, 0700), 0);
  const char *path = formatted(RECORDING "/%u.1" TRACE_SUFFIX, trace->header.pid);
  write_bytes(path, trace->file->data, trace->file->len);
  LZ4F_freeCompressionContext(trace->compressor);
  g_byte_array_unref(trace->file);
  g_ptr_array_unref(trace->streams);
  g_free(trace);
  return path;
}
