/* Arrays for the per-event paths: indexed by dense ids, zero until written, and possibly huge. */
#ifndef HEAPLEDGER_BASE_VECTOR_H
#define HEAPLEDGER_BASE_VECTOR_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* Start with zeros. A large one grows without being copied and asks for huge pages, since page
 * faults and TLB misses are most of what a large table costs. Growth moves `items`. */
typedef struct {
  void *items;
  size_t capacity; /* In items. */
  size_t bytes;
} Vector;

void vector_reserve(Vector *vector, size_t items, size_t item_bytes);

/* Frees the items, and leaves the vector empty. */
void vector_clear(Vector *vector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vector, vector_clear)

static inline void *vector_item(Vector *vector, size_t index, size_t item_bytes) {
  if (G_UNLIKELY(index >= vector->capacity)) vector_reserve(vector, index + 1, item_bytes);
  return (char *)vector->items + index * item_bytes;
}

/* A pointer to item `index`, for which the vector grows if it must. */
#define VECTOR_AT(vector, Type, index) ((Type *)vector_item(vector, index, sizeof(Type)))

/* As g_new0, for an array of fixed size that may be huge and is visited at random. */
void *huge_array_new(size_t items, size_t item_bytes);
#define HUGE_ARRAY(Type, count) ((Type *)huge_array_new(count, sizeof(Type)))

#endif
