/* What all the allocating and freeing hooks share. */
#ifndef HEAPLEDGER_HOOKS_ALLOCATE_H
#define HEAPLEDGER_HOOKS_ALLOCATE_H

#include "events/callout.h"
#include "events/events.h"
#include "events/pause.h"
#include "events/sampling.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/internal.h"

struct AllocatorCall {
  void *(*call)(AllocatorCall *request); /* Asks the real allocator. */
  size_t size;
  size_t alignment;   /* 0 if the caller asked for none. */
  size_t count, each; /* calloc's. */
  int error;          /* posix_memalign's. */
  Callee callee;
  void *block; /* One to resize, or one that only remains to be recorded. */
};

void *call_malloc(AllocatorCall *request);
void *already_allocated(AllocatorCall *request);

/* These handle every case. The `plainly` ones are shortcuts for the most common. */
void *allocate_slowly(AllocatorCall *request, Caller caller);
void release_slowly(void *block, Caller caller);
/* For a call that is like realloc. */
void *resize_any(AllocatorCall *request, Caller caller);

/* Records a free that is about to be made. Returns the stream to leave after it, or NULL. */
Stream *record_release(void *block, Caller caller);

/* An allocator may implement one entry point with another. That block is counted by the first. */
bool is_allocators_own_call(Caller caller);

/* Until this is called, a scan takes the words past a block's requested size for leftovers. */
void note_use_of_slack(void);

void *allocate_plainly(size_t size, Caller caller);
void release_plainly(void *block, Caller caller);

/* Whether a block that sampling_skips() did not skip is to be recorded. */
ALWAYS_INLINE bool is_wanted(const void *block, size_t size) {
  return likely(records_every_allocation()) ||
         ((!settings.sample_bytes || sampling_take(block, size)) && !is_paused());
}

void note_callee(Callee callee, uintptr_t ip);
bool put_alignment(Stream *stream, size_t alignment);

/* Records a block that the real allocator has just returned, unless it is to be left out. */
ALWAYS_INLINE void record_allocation(Stream *stream, const void *block,
                                     const AllocatorCall *request, Caller caller) {
  if (!is_wanted(block, request->size) || !stream_prepare(stream)) return;
  if (request->callee && unlikely(rules_known(caller_address(caller)).kind == RULE_UNKNOWN))
    note_callee(request->callee, caller_address(caller));
  if (request->alignment > 1 && !put_alignment(stream, request->alignment)) return;
  stream_put_allocation(stream, block, request->size, caller);
}

ALWAYS_INLINE void *allocate(AllocatorCall *request, Caller caller) {
  return sampling_skips(request->size) ? request->call(request) : allocate_slowly(request, caller);
}

/* These two only choose where to jump, and are inlined into the hook whose caller they mean. An
 * unsampled call thus needs no frame. */

ALWAYS_INLINE void *allocate_bytes(size_t size) {
  return sampling_skips(size) ? real.malloc(size) : allocate_plainly(size, THIS_CALLER());
}

ALWAYS_INLINE void release(void *block) {
  uintptr_t address = arch_unsigned((uintptr_t)__builtin_return_address(0));
  if (unlikely(span_has(host.loader, address)) && block)
    release_slowly(block, THIS_CALLER());
  else if (sampling_skipped(block))
    real.free(block);
  else if (likely(block))
    release_plainly(block, THIS_CALLER());
}

#endif
