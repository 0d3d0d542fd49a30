/* What all the allocating and freeing hooks share. The fast paths are inlined into each. */
#ifndef HEAPLEDGER_HOOKS_ALLOCATE_H
#define HEAPLEDGER_HOOKS_ALLOCATE_H

#include "process/host.h"
#include "process/internal.h"
#include "process/sampling.h"
#include "stream/events.h"
#include "stream/owners.h"

typedef struct Request Request;
struct Request {
  void *(*call)(Request *request); /* Asks the real allocator. */
  size_t size;
  size_t alignment;   /* 0 if the caller asked for none. */
  size_t count, each; /* calloc's. */
  int error;          /* posix_memalign's. */
  void *block;        /* One that only remains to be recorded. */
};

void *call_malloc(Request *request);

/* Handles every case, also the common one. */
void *allocate_slowly(Request *request, Caller caller);
void release_slowly(void *block, Caller caller);

/* Records a block that the real allocator has just returned, unless sampling leaves it out. */
void record_allocation(Stream *stream, const void *block, const Request *request, Caller caller);
/* An allocator may implement one entry point with another. That block is counted by the first. */
bool is_allocators_own_call(Caller caller);

/* malloc, after sampling_skips(). */
ALWAYS_INLINE void *allocate_plainly(size_t size, Caller caller) {
  Stream *stream = likely(!settings.sample_bytes) ? stream_enter_quickly() : NULL;
  if (unlikely(!stream))
    return allocate_slowly(&(Request){.call = call_malloc, .size = size}, caller);
  void *block = real.malloc(size);
  if (likely(block && stream_prepare(stream))) put_allocation_event(stream, block, size, caller);
  stream_leave(stream);
  return block;
}

ALWAYS_INLINE void release(void *block, Caller caller) {
  if (!block) return;
  bool special = is_internal(block) || span_has(host.loader, *caller.slot);
  if (likely(!special) && sampling_skipped(block)) {
    real.free(block);
    return;
  }
  bool plain = !special && !settings.sample_bytes && !settings.free_stacks;
  Stream *stream = likely(plain) ? stream_enter_quickly() : NULL;
  if (unlikely(!stream)) {
    release_slowly(block, caller);
    return;
  }
  if (likely(stream_prepare(stream))) put_free_event(stream, block, NULL);
  real.free(block);
  stream_leave(stream);
}

#endif
