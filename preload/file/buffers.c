#include "file/buffers.h"

#include "common/file/directory.h"
#include "common/os/sys.h"
#include "common/os/text.h"
#include "file/descriptors.h"
#include "state/memory.h"

#include <string.h>
#include <sys/file.h>

/* The head, the definitions and one thread: with less, the file is of no use. */
enum { FIRST_BYTES = BUFFERS_HEAD_BYTES + 2 * BUFFER_BYTES };

static BuffersHead no_head = {.state = RECORDER_STOPPED, .stop_cause = STOP_DETACHED};

BuffersHead *buffers_head = &no_head;
static uint64_t file_bytes; /* 0 if the buffers are private. */
static bool removed = true;

/* The kernel limits a process's mappings, so each of ours has room for half as many buffers as
 * there are already. The part that is not in use yet lies past the file's end, and is closed. */
enum { MAX_EXTENTS = 64, FIRST_EXTENT_BUFFERS = 2 };
static Span extents[MAX_EXTENTS];
static size_t extent_count;
static Span unused; /* Of the last extent. */

/* The blocks must exist beforehand: a store to a hole on a full disk raises SIGBUS. */
static long preallocate(int fd, uint64_t start, uint64_t end) {
  static char zeros[BUFFERS_HEAD_BYTES];
  long result = sys(fallocate, fd, 0, start, end - start);
  if (result != -EOPNOTSUPP) return result;
  for (; start < end; start += sizeof zeros)
    if (sys(pwrite64, fd, zeros, sizeof zeros, start) != sizeof zeros) return -ENOSPC;
  return 0;
}

static Trouble grow(int fd, uint64_t size) {
  if (size <= file_bytes) return (Trouble){0};
  Trouble trouble = space_claim(fd, file_bytes, size - file_bytes, WRITE_ORDINARY);
  if (trouble.cause) return trouble;
  trouble = io_trouble(preallocate(fd, file_bytes, size));
  if (trouble.cause)
    space_return(size - file_bytes);
  else
    file_bytes = size;
  return trouble;
}

static void *map_shared(int fd, uint64_t offset, size_t bytes) {
  void *start = sys_map(NULL, bytes, MAP_SHARED, fd, offset);
  /* Read-ahead would make the kernel zero the whole file on a short process's first store. */
  if (start) sys(madvise, start, bytes, MADV_RANDOM);
  return start;
}

static void name_file(char name[IMAGE_NAME_BYTES], int pid, unsigned number) {
  char rest[IMAGE_NAME_BYTES];
  image_file_name(rest, pid, number, BUFFERS_SUFFIX);
  Text text = text_in(name, IMAGE_NAME_BYTES);
  text_add(&text, BUFFERS_PREFIX);
  text_add(&text, rest);
}

static BuffersHead *create_file(const char *name) {
  int directory = descriptor_begin(FILE_DIRECTORY, NULL);
  int fd = directory_create_file(directory, name, O_RDWR);
  /* Our trace is new, so that one has outlived its own, as when `rm` was given a pattern. */
  if (fd == -EEXIST && sys(unlinkat, directory, name, 0) == 0)
    fd = directory_create_file(directory, name, O_RDWR);
  descriptor_end(FILE_DIRECTORY, directory);
  if (fd < 0) return NULL;

  sys(flock, fd, LOCK_EX); /* The mapping keeps the lock after the descriptor is closed. */
  BuffersHead *head = grow(fd, FIRST_BYTES).cause ? NULL : map_shared(fd, 0, BUFFERS_HEAD_BYTES);
  descriptor_adopt(FILE_BUFFERS, fd, name);
  removed = false;
  if (head) return head;
  buffers_remove();
  descriptor_drop(FILE_BUFFERS);
  file_bytes = 0;
  return NULL;
}

bool buffers_create(uint64_t image_id, int pid, unsigned number) {
  char name[IMAGE_NAME_BYTES];
  name_file(name, pid, number);
  file_bytes = 0;
  removed = true;
  space_hold_back(FIRST_BYTES);
  BuffersHead *head = create_file(name) ?: memory_take(BUFFERS_HEAD_BYTES);
  if (!head) return false;
  buffers_head = head;
  buffers_head->image_id = image_id;
  buffers_head->magic = BUFFERS_MAGIC;
  memory_list_in(buffers_head);
  return true;
}

bool buffers_are_shared(void) { return !removed; }

typedef struct {
  Buffer *buffer;
  Trouble trouble;
} Addition;

/* Where a page is larger than the head, no buffer starts on one. */
static bool add_extent(int fd, uint32_t first_stream) {
  size_t room = (size_t)(FIRST_EXTENT_BUFFERS + first_stream / 2) * BUFFER_BYTES;
  uint64_t offset = buffer_file_offset(first_stream);
  size_t lead = offset % page_bytes();
  size_t bytes = page_up(lead + room);
  void *start = extent_count < MAX_EXTENTS ? map_shared(fd, offset - lead, bytes) : NULL;
  if (!start) return false;
  sys(mprotect, start, bytes, PROT_NONE);
  extents[extent_count] = (Span){(uintptr_t)start, bytes};
  unused = (Span){(uintptr_t)start + lead, room};
  extent_count++;
  return true;
}

static Buffer *open_buffer(int fd, uint32_t stream) {
  if (!unused.bytes && !add_extent(fd, stream)) return NULL;
  Buffer *buffer = (Buffer *)unused.start;
  size_t lead = unused.start % page_bytes();
  if (sys(mprotect, unused.start - lead, lead + BUFFER_BYTES, PROT_READ | PROT_WRITE) < 0)
    return NULL;
  unused = (Span){unused.start + BUFFER_BYTES, unused.bytes - BUFFER_BYTES};
  return buffer;
}

static void map_next(void *context) {
  Addition *added = context;
  uint64_t offset = buffer_file_offset(buffers_head->streams);
  int fd = descriptor_begin(FILE_BUFFERS, NULL);
  added->trouble = fd < 0 ? io_trouble(fd) : grow(fd, offset + BUFFER_BYTES);
  if (!added->trouble.cause) added->buffer = open_buffer(fd, buffers_head->streams);
  descriptor_end(FILE_BUFFERS, fd);
}

static Buffer *add_shared(Trouble *trouble) {
  Addition added = {0};
  descriptors_run(FILE_BUFFERS, map_next, &added);
  *trouble = added.trouble;
  return added.buffer;
}

Buffer *buffers_add(Trouble *trouble) {
  uint32_t stream = buffers_head->streams;
  Buffer *buffer = removed ? memory_take(BUFFER_BYTES) : add_shared(trouble);
  if (!buffer) {
    if (!trouble->cause) trouble->cause = STOP_NO_MEMORY;
    return NULL;
  }
  buffers_head->streams = stream + 1;
  space_hold_back(buffer_file_offset(stream + 1));
  return buffer;
}

typedef struct {
  void *to;
  uintptr_t from;
  size_t bytes;
  bool is_done;
} Copy;

/* The file lock guards the scratch bytes, which must not keep the program's data. */
static void copy_through_file(void *context) {
  Copy *copy = context;
  int fd = descriptor_begin(FILE_BUFFERS, NULL);
  copy->is_done = fd >= 0 && space_is_within_file_limit(BUFFERS_HEAD_BYTES) &&
                  sys(pwrite64, fd, copy->from, copy->bytes, offsetof(BuffersHead, scratch)) ==
                      (long)copy->bytes;
  memcpy(copy->to, buffers_head->scratch, copy->bytes);
  memset(buffers_head->scratch, 0, copy->bytes);
  descriptor_end(FILE_BUFFERS, fd);
}

bool buffers_copy(void *copy, uintptr_t address, size_t bytes) {
  Copy job = {copy, address, bytes, false};
  if (!removed && bytes <= BUFFERS_SCRATCH_BYTES)
    descriptors_run(FILE_BUFFERS, copy_through_file, &job);
  return job.is_done;
}

static void unlink_file(void *unused) {
  (void)unused;
  int directory = descriptor_begin(FILE_DIRECTORY, NULL);
  if (sys(unlinkat, directory, descriptor_name(FILE_BUFFERS), 0) == 0) space_return(file_bytes);
  descriptor_end(FILE_DIRECTORY, directory);
}

void buffers_remove(void) {
  if (removed) return;
  removed = true;
  descriptors_run(FILE_DIRECTORY, unlink_file, NULL);
}

/* Returns the size of the buffers file `fd` if nothing in it is needed any more, or else 0. */
static uint64_t spent_bytes(int fd) {
  static BuffersHead head;
  bool spent = sys(pread64, fd, &head, sizeof head, 0) == sizeof head &&
               head.magic == BUFFERS_MAGIC && head.state == RECORDER_ENDED;
  return spent ? (uint64_t)sys(lseek, fd, 0, SEEK_END) : 0;
}

void buffers_remove_predecessor(int pid, unsigned number) {
  char name[IMAGE_NAME_BYTES];
  name_file(name, pid, number);
  int directory = descriptor_begin(FILE_DIRECTORY, NULL);
  int fd = sys_open(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (fd >= 0) {
    uint64_t bytes = spent_bytes(fd);
    if (bytes && sys(unlinkat, directory, name, 0) == 0) space_return(bytes);
    sys(close, fd);
  }
  descriptor_end(FILE_DIRECTORY, directory);
}

Span buffers_mapping(size_t index) {
  if (index == 0 && buffers_head != &no_head)
    return (Span){(uintptr_t)buffers_head, BUFFERS_HEAD_BYTES};
  return index - 1 < extent_count ? extents[index - 1] : (Span){0};
}

void buffers_after_fork(bool in_use) {
  for (Span *extent = extents; extent < extents + extent_count; extent++)
    if (in_use)
      sys_map((void *)extent->start, extent->bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    else
      sys(munmap, extent->start, extent->bytes);
  extent_count = 0;
  unused = (Span){0};
}

BuffersHead *buffers_leave_head(void) {
  BuffersHead *head = file_bytes ? buffers_head : NULL;
  buffers_head = &no_head;
  file_bytes = 0;
  removed = true;
  return head;
}
