#include "base/vector.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/spill.h"
#include "base/text.h"
#include "common/os/arithmetic.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  SMALLEST_BYTES = 256,
  MAPPED_BYTES = 1 << 20,
  HUGE_PAGE_BYTES = 2 << 20,
  LARGE_BYTES = 4 << 20, /* From here on it gets huge pages, or a file. */
  /* From here on it grows by a part of itself, since limits and disks count what is not used. */
  GRADUAL_BYTES = 32 << 20,
  GRADUAL_PART = 8,
  ARRAY_HEAD_BYTES = 64, /* Before a huge array: its Vector. */
};

static _Atomic size_t bytes_in_memory; /* Of all vectors that are mapped but have no file. */

static size_t next_size(const Vector *vector, size_t needed) {
  size_t bytes = MAX(vector->bytes, SMALLEST_BYTES);
  if (needed > GRADUAL_BYTES)
    return round_up(MAX(needed, bytes + bytes / GRADUAL_PART), HUGE_PAGE_BYTES);
  while (bytes < needed) bytes *= 2;
  return bytes;
}

static size_t mapped_bytes(const Vector *vector) {
  return vector->bytes >= MAPPED_BYTES ? vector->bytes : 0;
}

static void grow_small(Vector *vector, size_t bytes) {
  vector->items = g_realloc(vector->items, bytes);
  memset((char *)vector->items + vector->bytes, 0, bytes - vector->bytes);
  vector->bytes = bytes;
}

static bool grow_in_memory(Vector *vector, size_t bytes) {
  size_t mapped = mapped_bytes(vector);
  void *pages = mapped ? mremap(vector->items, mapped, bytes, MREMAP_MAYMOVE)
                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return false;
  if (bytes >= LARGE_BYTES) madvise(pages, bytes, MADV_HUGEPAGE);
  if (!mapped && vector->items) {
    memcpy(pages, vector->items, vector->bytes);
    g_free(vector->items);
  }
  bytes_in_memory += bytes - mapped;
  *vector = (Vector){pages, .bytes = bytes};
  return true;
}

/* Piece by piece, so that the items are never in memory twice. */
static void move_items(Vector *from, char *to) {
  for (size_t done = 0; done < from->bytes; done += LARGE_BYTES) {
    size_t bytes = MIN(from->bytes - done, LARGE_BYTES);
    memcpy(to + done, (char *)from->items + done, bytes);
    discard_pages((char *)from->items + done, bytes);
  }
  vector_clear(from);
}

/* Returns an errno, or 0. */
static int grow_in_file(Vector *vector, size_t bytes) {
  bool is_new = !vector->in_file;
  int fd = is_new ? spill_open_file() : vector->fd;
  if (fd < 0) return errno;
  void *pages =
      is_new ? spill_map(fd, NULL, 0, bytes) : spill_map(fd, vector->items, vector->bytes, bytes);
  if (!pages) {
    int number = errno;
    if (is_new) close(fd);
    return number;
  }
  if (is_new) move_items(vector, pages);
  *vector = (Vector){pages, .bytes = bytes, .in_file = true, .fd = fd};
  return 0;
}

static bool refuse_file(int number, GError **error) {
  if (number == ENOMEM) memory_exhausted();
  return fail(error, "cannot keep a large table in %s: %s. Set TMPDIR to a directory with room",
              spill_directory(), g_strerror(number));
}

static void grow_anywhere(Vector *vector, size_t bytes) {
  Fit fit = vector->in_file       ? FIT_NONE
            : bytes < LARGE_BYTES ? FIT_EASY
                                  : memory_fit(bytes_in_memory, bytes - mapped_bytes(vector));
  if (fit == FIT_EASY && grow_in_memory(vector, bytes)) return;
  int number = grow_in_file(vector, bytes);
  if (!number || (fit == FIT_TIGHT && grow_in_memory(vector, bytes))) return;
  GError *error = NULL;
  refuse_file(number, &error);
  memory_give_up(text_safe(error->message));
}

void vector_reserve(Vector *vector, size_t items, size_t item_bytes) {
  if (items <= vector->capacity) return;
  size_t bytes = next_size(vector, items * item_bytes);
  if (bytes > vector->bytes) (bytes < MAPPED_BYTES ? grow_small : grow_anywhere)(vector, bytes);
  vector->capacity = bytes / item_bytes;
}

bool vector_reserve_in_file(Vector *vector, size_t bytes, GError **error) {
  if (bytes <= vector->bytes) return true;
  if (bytes <= 2 * LARGE_BYTES) {
    vector_reserve(vector, bytes, 1);
    return true;
  }
  int number = grow_in_file(vector, next_size(vector, bytes));
  vector->capacity = vector->bytes;
  return !number || refuse_file(number, error);
}

void vector_clear(Vector *vector) {
  if (mapped_bytes(vector))
    munmap(vector->items, vector->bytes);
  else
    g_free(vector->items);
  if (vector->in_file)
    close(vector->fd);
  else if (mapped_bytes(vector))
    bytes_in_memory -= vector->bytes;
  *vector = (Vector){0};
}

void *huge_array_new(size_t items, size_t item_bytes) {
  size_t bytes = ARRAY_HEAD_BYTES + items * item_bytes;
  Vector vector = {0};
  if (bytes < MAPPED_BYTES)
    grow_small(&vector, bytes);
  else
    grow_anywhere(&vector, round_up(bytes, HUGE_PAGE_BYTES));
  g_assert(vector.items);
  *(Vector *)vector.items = vector;
  return (char *)vector.items + ARRAY_HEAD_BYTES;
}

void huge_free(const void *array) {
  if (!array) return;
  Vector vector = *(const Vector *)((const char *)array - ARRAY_HEAD_BYTES);
  vector_clear(&vector);
}

/* The whole huge pages in a stretch of memory. */
static void advise_huge_pages(void *start, size_t bytes, int advice) {
  size_t lead = -(uintptr_t)start % HUGE_PAGE_BYTES;
  if (bytes >= lead + HUGE_PAGE_BYTES)
    madvise((char *)start + lead, (bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, advice);
}

GArray *array_reserve(GArray *array, size_t items) {
  g_array_set_size(array, items);
  advise_huge_pages(array->data, items * g_array_get_element_size(array), MADV_HUGEPAGE);
  return g_array_set_size(array, 0);
}

void discard_pages(void *start, size_t bytes) { advise_huge_pages(start, bytes, MADV_DONTNEED); }
