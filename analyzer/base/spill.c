#include "base/spill.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_IN_MEMORY_BYTES = 8 << 20, MAX_GROWTH_BYTES = 64 << 20, MIN_BYTES = 4096 };

const char *spill_directory(void) {
  const char *candidates[] = {g_getenv("TMPDIR"), "/var/tmp"};
  for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
    if (candidates[i] && access(candidates[i], W_OK | X_OK) == 0) return candidates[i];
  return "/tmp";
}

static bool fail_to_spill(int number, GError **error) {
  return fail(error, "cannot keep a large table in %s: %s. Set TMPDIR to a directory with room",
              spill_directory(), g_strerror(number));
}

int spill_open_file(void) {
  g_autofree char *path = g_build_filename(spill_directory(), "heapledger-XXXXXX", NULL);
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0) unlink(path);
  return fd;
}

/* Returns an errno, or 0. */
static int allocate_disk(int fd, size_t from, size_t to) {
  return posix_fallocate(fd, (off_t)from, (off_t)(to - from));
}

static bool grow_on_disk(Spill *spill, size_t capacity, GError **error) {
  int number = allocate_disk(spill->fd, spill->capacity, capacity);
  if (number) return fail_to_spill(number, error);
  char *bytes = mremap(spill->bytes, spill->capacity, capacity, MREMAP_MAYMOVE);
  if (bytes == MAP_FAILED) return fail_to_spill(errno, error);
  spill->bytes = bytes;
  spill->capacity = capacity;
  return true;
}

static bool move_to_disk(Spill *spill, size_t capacity, GError **error) {
  int fd = spill_open_file();
  if (fd < 0) return fail_to_spill(errno, error);
  int number = allocate_disk(fd, 0, capacity);
  char *bytes =
      number ? MAP_FAILED : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (bytes == MAP_FAILED) {
    fail_to_spill(number ?: errno, error);
    close(fd);
    return false;
  }
  if (spill->bytes) memcpy(bytes, spill->bytes, spill->capacity);
  g_free(spill->bytes);
  *spill = (Spill){.bytes = bytes, .capacity = capacity, .on_disk = true, .fd = fd};
  return true;
}

static void grow_in_memory(Spill *spill, size_t capacity) {
  spill->bytes = g_realloc(spill->bytes, capacity);
  memset(spill->bytes + spill->capacity, 0, capacity - spill->capacity);
  spill->capacity = capacity;
}

bool spill_reserve(Spill *spill, size_t bytes, GError **error) {
  if (bytes <= spill->capacity) return true;
  size_t growth = CLAMP(spill->capacity, MIN_BYTES, MAX_GROWTH_BYTES);
  size_t capacity = MAX(bytes, spill->capacity + growth);
  if (spill->on_disk) return grow_on_disk(spill, capacity, error);
  if (capacity > MAX_IN_MEMORY_BYTES) return move_to_disk(spill, capacity, error);
  grow_in_memory(spill, capacity);
  return true;
}

void spill_clear(Spill *spill) {
  if (spill->on_disk) {
    munmap(spill->bytes, spill->capacity);
    close(spill->fd);
  } else {
    g_free(spill->bytes);
  }
  *spill = (Spill){0};
}
