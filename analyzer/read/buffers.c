#include "read/buffers.h"

#include "base/text.h"
#include "read/chunk_index.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>

enum { MAX_ATTEMPTS = 1000 };

typedef struct {
  uint32_t stream;
  uint64_t base, moving;
  Cut in_flight;
  GBytes *data;
} Copy;

typedef struct {
  uint64_t base, published, key;
  uint32_t tid, busy;
  uint64_t moving;
} Marks;
static_assert(offsetof(Buffer, moving) == offsetof(Marks, moving), "the start of a Buffer");

/* The kernel's loads come in no order, also from one call to the next. The fence pairs with the
 * recorder's releases: docs/ordering.md lists them. */
static bool read_in_turn(TraceFile *file, uint64_t offset, void *to, size_t bytes) {
  bool whole = trace_file_read(file, offset, to, bytes) == bytes;
  atomic_thread_fence(memory_order_acquire);
  return whole;
}

static bool read_marks(TraceFile *file, uint32_t stream, Marks *marks) {
  return read_in_turn(file, buffer_file_offset(stream), marks, sizeof *marks);
}

/* Fails if the buffer was emptied meanwhile, or makes no sense. What the thread was doing is read
 * first, so that whatever it had finished by then is among the bytes. */
static bool try_copy(TraceFile *file, Copy *copy) {
  Marks doing;
  Marks before;
  Marks after;
  if (!read_marks(file, copy->stream, &doing) || !read_marks(file, copy->stream, &before) ||
      before.published - before.base > BUFFER_DATA_BYTES)
    return false;
  size_t bytes = before.published - before.base;
  g_autofree void *data = g_malloc(bytes);
  if (!read_in_turn(file, buffer_file_offset(copy->stream) + BUFFER_HEAD_BYTES, data, bytes) ||
      !read_marks(file, copy->stream, &after) || after.base != before.base)
    return false;
  copy->base = before.base;
  copy->moving = doing.moving;
  copy->in_flight = doing.busy ? (Cut){doing.key, copy->stream, doing.published} : CUT_AFTER_ALL;
  copy->data = g_bytes_new_take(g_steal_pointer(&data), bytes);
  return true;
}

static void copy_stream(Buffers *buffers, TraceFile *file, uint32_t stream) {
  Copy copy = {.stream = stream};
  for (int attempts = buffers->running ? MAX_ATTEMPTS : 1; attempts && !try_copy(file, &copy);)
    attempts--;
  buffers->damaged |= !copy.data;
  if (!copy.data) return;
  g_array_append_val(buffers->copies, copy);
  if (cut_compare(copy.in_flight, buffers->first_in_flight) < 0)
    buffers->first_in_flight = copy.in_flight;
}

/* The definitions go last, so that they cover all that the others use. */
static void copy_streams(Buffers *buffers, TraceFile *file) {
  uint32_t count = 0;
  for (Marks marks; count < buffers->head.streams && read_marks(file, count, &marks); count++)
    buffers->horizon = MAX(buffers->horizon, marks.key);
  buffers->damaged = count < buffers->head.streams;
  /* A thread that began meanwhile may have had events before the horizon. */
  BuffersHead later;
  if (buffers->running && read_in_turn(file, 0, &later, sizeof later))
    for (Marks marks; count < later.streams && read_marks(file, count, &marks);) count++;
  while (count--) copy_stream(buffers, file, count);
}

static void copy_clear(void *copy) { g_bytes_unref(((Copy *)copy)->data); }

static char *path_with(const char *prefix, const char *trace_path) {
  const char *name = text_base_name(trace_path);
  return g_strdup_printf("%.*s%s%.*s" BUFFERS_SUFFIX, (int)(name - trace_path), trace_path, prefix,
                         (int)(strlen(name) - strlen(TRACE_SUFFIX)), name);
}

char *buffers_path_of(const char *trace_path) { return path_with(BUFFERS_PREFIX, trace_path); }

/* Takes over the file. */
static Buffers *read_from(const Image *image, TraceFile taken) {
  g_auto(TraceFile) file = taken;
  g_autofree Buffers *buffers = g_new0(Buffers, 1);
  if (!read_in_turn(&file, 0, &buffers->head, sizeof buffers->head) ||
      buffers->head.magic != BUFFERS_MAGIC || buffers->head.image_id != image->header.image_id)
    return NULL;

  buffers->running = flock(file.fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  buffers->first_in_flight = CUT_AFTER_ALL;
  buffers->copies = g_array_new(false, false, sizeof(Copy));
  g_array_set_clear_func(buffers->copies, copy_clear);
  copy_streams(buffers, &file);
  return g_steal_pointer(&buffers);
}

static Buffers *read_file(const Image *image, const char *prefix) {
  g_autofree char *path = path_with(prefix, image->path);
  return read_from(image, TRACE_FILE(path));
}

static Buffers *read_folded(const Image *image) {
  g_autoptr(GArray) parts = trace_parts_new(image->folded->folded, image->folded->buffers);
  return read_from(image, (TraceFile){.parts = parts, .fd = -1});
}

/* Version 1 wrote no prefix. */
Buffers *buffers_read(const Image *image) {
  if (image->folded && image->folded->flags & FOLDED_ALL_FILES) return read_folded(image);
  if (!g_str_has_suffix(image->path, TRACE_SUFFIX)) return NULL;
  return read_file(image, BUFFERS_PREFIX) ?: read_file(image, "");
}

void buffers_free(Buffers *buffers) {
  g_array_unref(buffers->copies);
  g_free(buffers);
}

static void attach(const Copy *copy, Image *image) {
  if (copy->moving) g_array_append_val(image->moving, copy->moving);
  StreamIndex *stream = chunk_index_stream(image, copy->stream);
  stream->broken |= copy->base > stream->bytes;
  image->damaged |= stream->broken;
  uint64_t in_chunks = stream->bytes - copy->base;
  size_t bytes = g_bytes_get_size(copy->data);
  if (stream->broken || in_chunks >= bytes) return;
  stream->tail = g_bytes_new_from_bytes(copy->data, in_chunks, bytes - in_chunks);
  stream->bytes += bytes - in_chunks;
}

void buffers_attach(const Buffers *buffers, Image *image) {
  image->damaged |= buffers->damaged;
  for (guint i = 0; i < buffers->copies->len; i++)
    attach(&g_array_index(buffers->copies, Copy, i), image);
}

static void save_padded(Archive *archive, const void *bytes, size_t count, size_t padded) {
  g_autofree void *zeros = g_malloc0(padded - count);
  archive_bytes(archive, (void *)bytes, count);
  archive_bytes(archive, zeros, padded - count);
}

void buffers_save(const Buffers *buffers, Archive *archive) {
  save_padded(archive, &buffers->head, sizeof buffers->head, BUFFERS_HEAD_BYTES);
  for (guint i = buffers->copies->len; i-- > 0;) {
    const Copy *copy = &g_array_index(buffers->copies, Copy, i);
    size_t bytes = 0;
    const void *data = g_bytes_get_data(copy->data, &bytes);
    Marks marks = {copy->base, copy->base + bytes, .moving = copy->moving};
    if (copy->stream >= buffers->head.streams) return;
    save_padded(archive, &marks, sizeof marks, BUFFER_HEAD_BYTES);
    save_padded(archive, data, bytes, BUFFER_DATA_BYTES);
  }
}
