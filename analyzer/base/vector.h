/* Arrays for the per-event paths: indexed by dense ids, zero until written, and possibly huge.
 *
 * Whatever grows with the traced heap belongs in one of these. When memory is short (see
 * base/memory.h), a large one moves to a file, whose pages the kernel can write out and drop. If
 * there is no room there either, the command ends with a message. */
#ifndef HEAPLEDGER_BASE_VECTOR_H
#define HEAPLEDGER_BASE_VECTOR_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with zeros. A large one grows without being copied and asks for huge pages, since page
 * faults and TLB misses are most of what a large table costs. Growth moves `items`. */
typedef struct {
  void *items;
  size_t capacity; /* In items. */
  size_t bytes;
  bool in_file;
  int fd;
} Vector;

void vector_reserve(Vector *vector, size_t items, size_t item_bytes);

/* For a vector of bytes that follows the length of the recording: once large, it is in a file
 * however much memory there is. */
bool vector_reserve_in_file(Vector *vector, size_t bytes, GError **error);

/* Frees the items, and leaves the vector empty. */
void vector_clear(Vector *vector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vector, vector_clear)

static inline void *vector_item(Vector *vector, size_t index, size_t item_bytes) {
  if (G_UNLIKELY(index >= vector->capacity)) vector_reserve(vector, index + 1, item_bytes);
  return (char *)vector->items + index * item_bytes;
}

/* A pointer to item `index`, for which the vector grows if it must. */
#define VECTOR_AT(vector, Type, index) ((Type *)vector_item(vector, index, sizeof(Type)))

/* The same with a fixed size. Free it with huge_free(), or declare it AUTO_HUGE. */
void *huge_array_new(size_t items, size_t item_bytes);
#define HUGE_ARRAY(Type, count) ((Type *)huge_array_new(count, sizeof(Type)))

void huge_free(const void *array);
static inline void huge_free_at(void *variable) { huge_free(*(void **)variable); }
#define AUTO_HUGE __attribute__((cleanup(huge_free_at)))

/* Empties a GArray and makes room in it, on huge pages if it is large. Returns it. */
GArray *array_reserve(GArray *array, size_t items);

/* Gives back the memory of a part of either, whose content is then undefined. */
void discard_pages(void *start, size_t bytes);

#endif
