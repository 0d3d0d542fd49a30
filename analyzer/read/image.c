#include "read/image.h"

#include "base/error.h"
#include "base/order.h"
#include "common/masking/masking.h"
#include "read/buffers.h"
#include "read/chunk_index.h"
#include "read/records.h"
#include "read/scan_claim.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIN_PAGE_SIZE = 4096, MAX_PAGE_SIZE = 256 * 1024 };

int cut_compare(Cut a, Cut b) {
  return ORDER_OF(a.key, b.key) ?: ORDER_OF(a.stream, b.stream) ?: ORDER_OF(a.offset, b.offset);
}

const StreamIndex *image_stream(const Image *image, uint32_t number) {
  return g_tree_lookup(image->streams, GUINT_TO_POINTER(number));
}

uint64_t stream_bytes_before(const StreamIndex *stream, uint64_t position) {
  const Chunk *chunks = (const Chunk *)(void *)stream->chunks->data;
  guint low = 0;
  for (guint high = stream->chunks->len; low < high;) {
    guint middle = low + (high - low) / 2;
    if (chunks[middle].position < position)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? chunks[low - 1].offset + chunks[low - 1].raw_bytes : stream->start;
}

static GStrv split_arguments(Cursor joined) {
  GPtrArray *arguments = g_ptr_array_new();
  while (cursor_left(&joined)) {
    char *argument =
        g_strndup((const char *)joined.at, strnlen((const char *)joined.at, cursor_left(&joined)));
    g_ptr_array_add(arguments, argument);
    cursor_take(&joined, MIN(strlen(argument) + 1, cursor_left(&joined)));
  }
  g_ptr_array_add(arguments, NULL);
  return (GStrv)g_ptr_array_free(arguments, FALSE);
}

/* Earlier recorders masked less, or nothing. */
static GStrv read_arguments(Cursor joined) {
  g_auto(GStrv) written = split_arguments(joined);
  g_autofree Masking *masking = g_new(Masking, 1);
  return split_arguments(cursor_over(masking->masked, mask_arguments(masking, written)));
}

static bool parse_header(ImageHeader *header, Cursor *fields) {
  header->image_id = field_number(fields);
  header->pid = (uint32_t)field_number(fields);
  header->parent_pid = (uint32_t)field_number(fields);
  header->start_time = field_number(fields);
  header->start_wall_time = field_number(fields);
  uint64_t page = header->page_size = field_number(fields);
  header->flags = (uint32_t)field_number(fields);
  header->sample_interval = field_number(fields);
  header->forked_from = field_number(fields);
  header->fork_cut = field_cut(fields);
  header->executable = field_string(fields);
  header->arguments = read_arguments(field_bytes(fields));
  header->allocator = field_string(fields);
  header->obstacle = (Obstacle)field_number(fields);
  header->forking_tid = (uint32_t)field_number(fields);
  return !fields->failed && page >= MIN_PAGE_SIZE && page <= MAX_PAGE_SIZE &&
         !(page & (page - 1)) && header->start_time <= MAX_TIME;
}

static bool starts_as_lz4(TraceFile *file) {
  uint32_t magic = 0;
  trace_file_read(file, 0, &magic, sizeof magic);
  return magic == LZ4_FRAME_MAGIC;
}

static bool read_header(Image *image, TraceFile *file, GError **error) {
  const char *path = image->path;
  g_autofree uint8_t *raw = g_malloc(MOST_HEADER_BYTES);
  Chunk first = {.frame_bytes = (uint32_t)MIN(image->file_bytes, MOST_HEADER_BYTES),
                 .raw_bytes = MOST_HEADER_BYTES};
  if (image->file_bytes == 0) return fail(error, "'%s' is empty", path);
  if (!trace_file_inflate(file, &first, raw))
    return fail(error, "'%s' is not a heapledger trace%s", path,
                starts_as_lz4(file) ? ", or its start is cut or damaged" : "");

  Cursor bytes = cursor_over(raw, first.raw_bytes);
  Cursor magic = cursor_take(&bytes, TRACE_MAGIC_BYTES);
  if (bytes.failed || memcmp(magic.at, TRACE_MAGIC, TRACE_MAGIC_BYTES) != 0)
    return fail(error, "'%s' is an lz4 file, but not a heapledger trace", path);
  uint64_t version = cursor_varint(&bytes);
  if (version < OLDEST_FORMAT_VERSION || version > FORMAT_VERSION)
    return fail(error,
                "'%s' has format version %" PRIu64 ", and this heapledger reads up to version %d",
                path, version, FORMAT_VERSION);
  Record record;
  image->header_bytes = first.frame_bytes;
  return (cursor_record(&bytes, &record) && record.type == RECORD_PROCESS &&
          parse_header(&image->header, &record.payload)) ||
         fail(error, "the start of '%s' is damaged", path);
}

static bool parse_end(ImageEnd *end, Cursor *fields) {
  static const Ending endings[] = {
      [END_EXIT] = ENDING_EXIT,         [END_EXEC] = ENDING_EXEC,
      [END_STOPPED] = ENDING_STOPPED,   [END_UNTRACED] = ENDING_UNTRACED,
      [END_DETACHED] = ENDING_DETACHED, [END_SCANNED] = ENDING_SCANNED};
  uint64_t reason = field_number(fields);
  if (reason < END_EXIT || reason >= G_N_ELEMENTS(endings)) return false;
  end->how = endings[reason];
  end->status = (uint32_t)field_number(fields);
  end->error_number = (uint32_t)field_number(fields);
  end->time = field_number(fields);
  end->time = MIN(end->time, MAX_TIME);
  end->cut = field_cut(fields);
  end->peak_resident_bytes = field_number(fields);
  end->next_program = field_string(fields);
  end->next_obstacle = (Obstacle)field_number(fields);
  end->untraced_children = (uint32_t)field_number(fields);
  end->untraced_child_errno = (uint32_t)field_number(fields);
  return true;
}

static void parse_moving(Image *image, Cursor blocks) {
  g_array_append_vals(image->moving, blocks.at, cursor_left(&blocks) / sizeof(uint64_t));
}

static bool read_end(Image *image, TraceFile *file, Chunk chunk) {
  g_autofree uint8_t *raw = g_malloc(chunk.raw_bytes + 1);
  bool inflated = trace_file_inflate(file, &chunk, raw);
  Cursor bytes = cursor_over(raw, chunk.raw_bytes);
  Record record;
  bool good = inflated && cursor_record(&bytes, &record) && record.type == RECORD_END &&
              parse_end(&image->end, &record.payload);
  if (good) parse_moving(image, field_bytes(&record.payload));
  image->damaged |= !good;
  return good;
}

static void end_by_buffers(Image *image, const Buffers *buffers) {
  const BuffersHead *head = &buffers->head;
  Ending how = buffers->running ? ENDING_RUNNING : ENDING_SUDDEN;
  if (head->state == RECORDER_STOPPED)
    how = head->stop_cause == STOP_DETACHED ? ENDING_DETACHED : ENDING_STOPPED;
  image->end = (ImageEnd){.how = how,
                          .status = head->stop_cause,
                          .error_number = head->stop_errno,
                          .cut = CUT_AFTER_ALL,
                          .untraced_children = head->untraced_children,
                          .untraced_child_errno = head->untraced_child_errno};
  if (buffers->running) image->end.cut.key = buffers->horizon;
  bool in_flight = cut_compare(buffers->first_in_flight, image->end.cut) < 0;
  image->end.settled = in_flight ? buffers->first_in_flight : image->end.cut;
  buffers_attach(buffers, image);
}

static void read_streams(Image *image, TraceFile *file, const Buffers *buffers) {
  if (buffers) image->buffers_head = g_bytes_new(&buffers->head, sizeof buffers->head);
  image->is_held = buffers && buffers->running;
  trace_parts_find(image->parts, image->path, image->folded); /* It may have grown since. */
  if (image->is_held) trace_parts_pin(image->parts);
  image->file_bytes = trace_parts_bytes(image->parts);
  TraceEnding ending = chunk_index_build(image, file);
  image->damaged |= ending.cut_tail && !buffers;
  bool ended = ending.end.frame_bytes && read_end(image, file, ending.end);
  if (ended) image->end_chunk = ending.end;
  if (!ended && buffers) {
    end_by_buffers(image, buffers);
    return;
  }
  if (!ended) image->end = (ImageEnd){.how = ENDING_UNKNOWN, .cut = CUT_AFTER_ALL};
  chunk_index_distrust_tails(image, &ending);
}

static gboolean add_scan(void *number, void *stream, void *data) {
  Image *image = data;
  if (GPOINTER_TO_UINT(number) < STREAM_FIRST_SCAN) return false;
  g_autoptr(RecordReader) reader = record_reader_new(image, stream);
  Record record;
  if (!record_reader_next(reader, &record) || record.type != RECORD_SCAN) {
    image->lost_scans++;
    return false;
  }
  ScanInfo scan = {.stream = stream, .cut = field_cut(&record.payload)};
  scan.time = field_number(&record.payload);
  scan.time = MIN(scan.time, MAX_TIME);
  scan.trigger = (ScanTrigger)field_number(&record.payload);
  g_array_append_val(image->scans, scan);
  return false;
}

static int earlier_scan(const void *a, const void *b) {
  return cut_compare(((const ScanInfo *)a)->cut, ((const ScanInfo *)b)->cut);
}

static Image *open_parts(const char *path, const FoldedImage *folded, GError **error) {
  g_autoptr(Image) image = g_new0(Image, 1);
  image->path = g_strdup(path);
  image->folded = folded;
  image->parts = folded ? trace_parts_new(folded->folded, folded->trace)
                        : trace_parts_new(NULL, (FoldedPlace){0});
  trace_parts_find(image->parts, path, folded);
  if (image->parts->len)
    image->status = folded ? folded->folded->status : trace_part(image->parts, 0)->status;
  image->file_bytes = trace_parts_bytes(image->parts);
  image->tags = g_array_new(false, false, sizeof(ChunkTag));
  image->streams = chunk_index_new_streams();
  image->scans = g_array_new(false, false, sizeof(ScanInfo));
  image->moving = g_array_new(false, false, sizeof(uint64_t));
  g_auto(TraceFile) file = IMAGE_FILE(image);
  return read_header(image, &file, error) ? g_steal_pointer(&image) : NULL;
}

Image *image_open_folded(const FoldedImage *folded, GError **error) {
  g_autofree char *path = g_build_filename(folded->folded->directory, folded->name, NULL);
  Image *image = open_parts(path, folded, NULL);
  if (!image)
    fail(error, "what was folded of '%s' into %s is damaged or absent", path,
         folded->trace.file == FOLDED_ENDED ? ENDED_FILE_NAME : FOLDED_FILE_NAME);
  return image;
}

static bool is_readable_file(const char *path, GError **error) {
  struct stat status;
  if (stat(path, &status) != 0 || access(path, R_OK) != 0)
    return fail(error, "cannot read '%s': %s", path, g_strerror(errno));
  return S_ISREG(status.st_mode) || fail(error, "'%s' is not a regular file", path);
}

Image *image_open_header(const char *path, GError **error) {
  g_autoptr(GError) problem = NULL;
  Image *image = open_parts(path, NULL, &problem);
  if (!image && is_readable_file(path, error)) fail(error, "%s", problem->message);
  return image;
}

/* They will take effect at their cuts, so nothing after those is settled. */
static void postpone_scans_from(Image *image, uint32_t stream) {
  for (guint i = image->scans->len; i-- > 0;) {
    const ScanInfo *scan = &g_array_index(image->scans, ScanInfo, i);
    if (scan->stream->number < stream) return;
    if (cut_compare(scan->cut, image->end.settled) < 0) image->end.settled = scan->cut;
    g_array_set_size(image->scans, i);
  }
}

uint32_t image_claimed_scan(const Image *image) {
  int fd = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return UINT32_MAX;
  uint32_t claimed = scan_claim_find(fd);
  close(fd);
  return claimed;
}

void image_read_streams(Image *image) {
  g_auto(TraceFile) file = IMAGE_FILE(image);
  g_autoptr(Buffers) buffers = buffers_read(image);
  uint32_t claimed_before = buffers && buffers->running ? image_claimed_scan(image) : UINT32_MAX;
  read_streams(image, &file, buffers);
  g_tree_foreach(image->streams, add_scan, image);
  if (image->end.how == ENDING_RUNNING) {
    uint32_t claimed = image_claimed_scan(image);
    postpone_scans_from(image, MIN(claimed, claimed_before));
  }
  g_array_sort(image->scans, earlier_scan);
}

uint64_t image_chunk_boundary(const Image *image, uint64_t position) {
  uint64_t end = image->header_bytes;
  for (guint i = 0; i < image->tags->len && end < position; i++)
    end += sizeof(ChunkTag) + g_array_index(image->tags, ChunkTag, i).frame_bytes;
  return end;
}

bool image_was_moving(const Image *image, uint64_t address) {
  for (guint i = 0; i < image->moving->len; i++)
    if (g_array_index(image->moving, uint64_t, i) == address) return true;
  return false;
}

void image_free(Image *image) {
  g_free(image->path);
  g_free(image->header.executable);
  g_strfreev(image->header.arguments);
  g_free(image->header.allocator);
  g_free(image->end.next_program);
  g_tree_unref(image->streams);
  g_array_unref(image->parts);
  g_array_unref(image->tags);
  g_array_unref(image->scans);
  g_array_unref(image->moving);
  g_clear_pointer(&image->buffers_head, g_bytes_unref);
  g_free(image);
}
