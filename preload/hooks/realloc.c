/* realloc: a free, ordered before the real call, and an allocation, ordered after it. */
#include "hooks/allocate.h"
#include "process/start.h"

#include <errno.h>
#include <string.h>

static void *call_realloc_of_null(Request *request) { return real.realloc(NULL, request->size); }

/* The loader may grow a table that it first allocated on the recorder's behalf. */
static void *move_from_internal(void *old, size_t size, Caller caller) {
  void *block = allocate_slowly(&(Request){.call = call_malloc, .size = size}, caller);
  size_t old_size = internal_size(old);
  return block ? memcpy(block, old, old_size < size ? old_size : size) : NULL;
}

static void *reallocate_in(Stream *stream, void *old, size_t size, bool skips_new, Caller caller) {
  bool knows_old = !settings.sample_bytes || sampling_forget(old);
  bool prepared = stream_prepare(stream);
  void *block = real.realloc(old, size);
  bool failed = !block && size;
  if (knows_old && failed && settings.sample_bytes) sampling_remember(old);
  if (knows_old && !failed && prepared)
    put_free_event(stream, old, settings.free_stacks ? &caller : NULL);
  if (block && !skips_new) record_allocation(stream, block, &(Request){.size = size}, caller);
  return block;
}

ALWAYS_INLINE void *reallocate(void *old, size_t size, Caller caller) {
  if (unlikely(is_internal(old))) return move_from_internal(old, size, caller);
  bool skips_new = sampling_skips(size);
  if (skips_new && (!old || sampling_skipped(old))) return real.realloc(old, size);
  if (!old) return allocate_slowly(&(Request){.call = call_realloc_of_null, .size = size}, caller);

  Stream *stream = stream_enter_quickly();
  if (!stream && !is_allocators_own_call(caller)) stream = stream_enter();
  if (!stream) return real.realloc(old, size);
  void *block = reallocate_in(stream, old, size, skips_new, caller);
  stream_leave(stream);
  return block;
}

EXPORT void *realloc(void *old, size_t size) { return reallocate(old, size, THIS_CALLER()); }

EXPORT void *reallocarray(void *old, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    errno = ENOMEM;
    return NULL;
  }
  image_ensure_started();
  /* The C library's goes on to a realloc that the program has replaced. */
  if (host.obstacle) return real.reallocarray(old, count, size);
  return reallocate(old, bytes, THIS_CALLER());
}
