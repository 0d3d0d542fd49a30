#include "file/trace.h"

#include "common/file/directory.h"
#include "common/os/sys.h"
#include "common/os/text.h"
#include "file/descriptors.h"
#include "state/internal.h"
#include "state/lock.h"
#include "state/memory.h"

/* Threads compress side by side, up to this many, so that none needs the memory for itself. */
enum { COMPRESSORS = 8 };

typedef struct {
  uint8_t packed[CHUNK_BOUND(WRITTEN_CHUNK_BYTES)];
  uint8_t raw[HEADER_MAX_BYTES];
  Masking masking;
} Workspace;

typedef struct {
  Lock lock;
  LZ4F_cctx *context; /* Outlives a fork. */
  Workspace *work;
  unsigned left_to_store;
} Compressor;

static Compressor compressors[COMPRESSORS];
static bool has_header; /* Or, in a later segment, a chunk. */

static struct {
  int pid;
  unsigned image, number;
  uint32_t turn; /* When it was begun. */
} segment;

static Compressor *compressor_take(void) {
  Compressor *compressor = compressors;
  while (lock_is_held(&compressor->lock) && compressor < compressors + COMPRESSORS - 1)
    compressor++;
  lock_take(&compressor->lock);
  internal_begin(); /* A shared lz4 allocates through the hooks. */
  if (!compressor->context) LZ4F_createCompressionContext(&compressor->context, LZ4F_VERSION);
  if (!compressor->work && compressor->context) compressor->work = memory_take(sizeof(Workspace));
  return compressor;
}

static Trouble append_to(int fd, const struct stat *status, const void *frame, size_t bytes,
                         Urgency urgency) {
  if (status->st_nlink == 0) return io_trouble(-ENOENT);
  if (status->st_size == 0 && has_header) return (Trouble){.cause = STOP_EMPTIED};
  Trouble trouble = space_claim(fd, (uint64_t)status->st_size, bytes, urgency);
  if (trouble.cause) return trouble;
  trouble = io_trouble(sys_write_all(fd, frame, bytes));
  if (trouble.cause) sys(ftruncate, fd, status->st_size);
  has_header = true;
  return trouble;
}

typedef struct {
  const Workspace *work;
  size_t bytes;
  Urgency urgency;
  Trouble trouble;
} Append;

/* Where that cannot be done, the keeper makes a hole in the file instead. */
static int begin_segment(int fd, struct stat *status) {
  char name[IMAGE_NAME_BYTES], suffix[IMAGE_NAME_BYTES];
  Text text = TEXT_IN(suffix);
  text_add(&text, SEGMENT_MARK);
  text_add_number(&text, segment.number + 1, 10);
  text_add(&text, TRACE_SUFFIX);
  image_file_name(name, segment.pid, segment.image, suffix);
  segment.turn = space_turn();
  if (!status->st_nlink || !status->st_size || !descriptor_go_on_in(name, &fd, status)) return fd;
  segment.number++;
  has_header = false;
  return fd;
}

static void append_packed(void *context) {
  Append *append = context;
  struct stat status = {0};
  int fd = descriptor_begin(FILE_TRACE, &status);
  if (fd >= 0 && append->urgency == WRITE_ORDINARY && segment.turn != space_turn())
    fd = begin_segment(fd, &status);
  append->trouble =
      fd < 0 ? io_trouble(fd)
             : append_to(fd, &status, append->work->packed, append->bytes, append->urgency);
  descriptor_end(FILE_TRACE, fd);
}

/* Appends the `bytes` that the compressor has packed, and releases it. */
static Trouble compressor_finish(Compressor *compressor, size_t bytes, Urgency urgency) {
  Append append = {compressor->work, bytes, urgency, {.cause = STOP_NO_MEMORY}};
  if (bytes) descriptors_run(FILE_TRACE, append_packed, &append);
  internal_end();
  lock_release(&compressor->lock);
  return append.trouble;
}

Trouble trace_write_header(const Header *header) {
  Compressor *compressor = compressor_take();
  Workspace *work = compressor->work;
  size_t bytes = 0;
  if (work)
    bytes = frame_pack(compressor->context, work->packed, work->raw,
                       header_encode(work->raw, header, &work->masking));
  return compressor_finish(compressor, bytes, WRITE_LAST);
}

Trouble trace_write_chunk(const Chunk *chunk, Urgency urgency) {
  Compressor *compressor = compressor_take();
  Workspace *work = compressor->work;
  size_t bytes = 0;
  if (work)
    bytes = chunk_pack_if_worthwhile(compressor->context, work->packed, chunk,
                                     &compressor->left_to_store);
  return compressor_finish(compressor, bytes, urgency);
}

Trouble trace_write_end(const End *end) {
  Compressor *compressor = compressor_take();
  Workspace *work = compressor->work;
  size_t bytes = 0;
  if (work) {
    Chunk chunk = {.stream = STREAM_END, .records = work->raw, .bytes = end_encode(work->raw, end)};
    bytes = chunk_pack(compressor->context, work->packed, &chunk);
  }
  return compressor_finish(compressor, bytes, WRITE_LAST);
}

int trace_open_aside(void) {
  int fd = descriptor_begin(FILE_TRACE, NULL);
  int copy = fd < 0 ? fd : (int)sys(fcntl, fd, F_DUPFD_CLOEXEC, 0);
  descriptor_end(FILE_TRACE, fd);
  return copy;
}

Trouble trace_append_aside(int fd, const void *chunk, size_t bytes) {
  struct stat status = {0};
  sys(fstat, fd, &status);
  return append_to(fd, &status, chunk, bytes, WRITE_ORDINARY);
}

Trouble trace_create(int pid, unsigned *number) {
  has_header = false;
  int directory = descriptor_begin(FILE_DIRECTORY, NULL);
  if (directory >= 0) space_start(directory, pid);
  int fd = directory < 0 ? directory : directory_create_trace(directory, pid, number);
  descriptor_end(FILE_DIRECTORY, directory);
  if (fd < 0) return io_trouble(fd);

  segment = (typeof(segment)){pid, *number, .turn = space_turn()};
  char name[IMAGE_NAME_BYTES];
  image_file_name(name, pid, *number, TRACE_SUFFIX);
  descriptor_adopt(FILE_TRACE, fd, name);
  return (Trouble){0};
}

bool trace_exists_of(int pid) {
  char name[IMAGE_NAME_BYTES];
  image_file_name(name, pid, 1, TRACE_SUFFIX);
  int directory = descriptor_begin(FILE_DIRECTORY, NULL);
  bool exists = directory >= 0 && sys(faccessat, directory, name, F_OK) == 0;
  descriptor_end(FILE_DIRECTORY, directory);
  return exists;
}

void trace_after_fork(void) {
  for (Compressor *compressor = compressors; compressor < compressors + COMPRESSORS; compressor++) {
    bool interrupted = lock_is_held(&compressor->lock);
    *compressor = (Compressor){.context = interrupted ? NULL : compressor->context};
  }
}
