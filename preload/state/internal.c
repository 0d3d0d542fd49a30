#include "state/internal.h"

#include "state/lock.h"
#include "state/watched.h"

enum { HEADER_BYTES = 16 }; /* Holds the size, and is the least alignment. */

_Alignas(HEADER_BYTES) char internal_arena[INTERNAL_ARENA_BYTES];
static _Atomic size_t used;

void internal_begin(void) {
  shield_begin();
  if (this_thread.internal++) return;
  this_thread.saved_credit = this_thread.sample_credit;
  this_thread.sample_credit = 0;
  this_thread.ready = NULL;
}

void internal_end(void) {
  if (--this_thread.internal == 0) this_thread.sample_credit = this_thread.saved_credit;
  shield_end();
}

void *internal_allocate(size_t bytes, size_t alignment) {
  if (alignment < HEADER_BYTES) alignment = HEADER_BYTES;
  if (bytes > INTERNAL_ARENA_BYTES || alignment > SMALLEST_PAGE_BYTES) return NULL;
  size_t needed = (bytes + alignment + HEADER_BYTES) & -(size_t)HEADER_BYTES;
  size_t start = atomic_fetch_add(&used, needed);
  if (start + needed > INTERNAL_ARENA_BYTES) return NULL;
  size_t *block = (size_t *)(((uintptr_t)internal_arena + start + alignment) & -alignment);
  block[-1] = bytes;
  watched_change(block, 1);
  return block;
}

size_t internal_size(const void *block) { return ((const size_t *)block)[-1]; }

/* The linker sends a static lz4's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__wrap_malloc(size_t bytes) { return internal_allocate(bytes, 0); }
void *__wrap_calloc(size_t count, size_t size) { return internal_allocate(count * size, 0); }
void __wrap_free(void *block) { (void)block; }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
