#include "base/vector.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALLEST_BYTES = 256, MAPPED_BYTES = 1 << 20, HUGE_BYTES = 4 << 20, EXIT_NO_MEMORY = 2 };

static void *checked(void *pages) {
  if (pages != MAP_FAILED) return pages;
  fputs("heapledger: out of memory\n", stderr);
  _Exit(EXIT_NO_MEMORY);
}

static void *grow_mapped(Vector *vector, size_t bytes) {
  if (vector->bytes >= MAPPED_BYTES)
    return checked(mremap(vector->items, vector->bytes, bytes, MREMAP_MAYMOVE));
  void *pages = checked(mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (vector->items) memcpy(pages, vector->items, vector->bytes);
  g_free(vector->items);
  return pages;
}

static void *grow_small(Vector *vector, size_t bytes) {
  char *items = g_realloc(vector->items, bytes);
  memset(items + vector->bytes, 0, bytes - vector->bytes);
  return items;
}

void vector_reserve(Vector *vector, size_t items, size_t item_bytes) {
  if (items <= vector->capacity) return;
  size_t bytes = MAX(vector->bytes, SMALLEST_BYTES);
  while (bytes < items * item_bytes) bytes *= 2;
  vector->items = bytes < MAPPED_BYTES ? grow_small(vector, bytes) : grow_mapped(vector, bytes);
  vector->bytes = bytes;
  vector->capacity = bytes / item_bytes;
  if (bytes >= HUGE_BYTES) madvise(vector->items, bytes, MADV_HUGEPAGE);
}

void vector_clear(Vector *vector) {
  if (vector->bytes >= MAPPED_BYTES)
    munmap(vector->items, vector->bytes);
  else
    g_free(vector->items);
  *vector = (Vector){0};
}

void *huge_array_new(size_t items, size_t item_bytes) {
  char *array = g_malloc0_n(items, item_bytes);
  size_t lead = -(uintptr_t)array % HUGE_BYTES;
  if (items * item_bytes >= lead + HUGE_BYTES)
    madvise(array + lead, items * item_bytes - lead, MADV_HUGEPAGE);
  return array;
}
