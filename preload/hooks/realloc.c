/* realloc: a free, ordered before the real call, and an allocation, ordered after it. */
#include "hooks/allocate.h"

#include <errno.h>
#include <string.h>

static void *call_realloc(AllocatorCall *request) {
  return real.realloc(request->block, request->size);
}

/* The loader may grow a table that it first allocated on the recorder's behalf. */
static void *move_from_internal(AllocatorCall *request, Caller caller) {
  void *old = request->block;
  request->block = NULL;
  void *block = allocate_slowly(request, caller);
  size_t old_size = internal_size(old);
  return block ? memcpy(block, old, old_size < request->size ? old_size : request->size) : NULL;
}

/* Another thread may get the old address, and the image end, before the free is published. The
 * release pairs with the acquire in note_moving(), and with readers of the buffers file. */
ALWAYS_INLINE void stream_set_moving(Stream *stream, const void *block) {
  atomic_store_explicit(&stream->buffer->moving, address_of(block), memory_order_release);
}

/* `is_plain`: it is realloc itself, and there is no sampling. */
ALWAYS_INLINE void *resize_in(Stream *stream, AllocatorCall *request, bool is_plain, bool skips_new,
                              Caller caller) {
  void *old = request->block;
  bool knows_old = is_plain || !settings.sample_bytes || sampling_forget(old);
  bool prepared = stream_prepare(stream);
  stream_set_moving(stream, old);
  if (!is_plain && knows_old && settings.sample_bytes) stream->callout.forgotten = old;
  void *block = is_plain ? call_realloc(request) : callout_make(stream, request->call, request);
  bool failed = !block && request->size;
  if (knows_old && failed && settings.sample_bytes) sampling_remember(old);
  if (knows_old && !failed && prepared)
    put_free_event(stream, old, settings.free_stacks ? &caller : NULL);
  stream_set_moving(stream, NULL);
  if (block && !skips_new) record_allocation(stream, block, request, caller);
  return block;
}

ALWAYS_INLINE void *resize(AllocatorCall *request, Caller caller) {
  bool skips_new = sampling_skips(request->size);
  if (skips_new && sampling_skipped(request->block)) return request->call(request);
  Stream *stream = stream_enter_quickly();
  if (!stream && !is_allocators_own_call(caller)) stream = stream_start_and_enter();
  if (!stream) return request->call(request);
  void *block = resize_in(stream, request, false, skips_new, caller);
  stream_leave(stream);
  return block;
}

void *resize_any(AllocatorCall *request, Caller caller) {
  if (!request->block) return allocate(request, caller);
  if (unlikely(is_internal(request->block))) return move_from_internal(request, caller);
  return resize(request, caller);
}

static NOINLINE void *reallocate_slowly(void *old, size_t size, Caller caller) {
  AllocatorCall request = {
      .call = call_realloc, .block = old, .size = size, .callee = CALLEE_REALLOC};
  return resize_any(&request, caller);
}

/* This request stays in registers. */
static NOINLINE void *reallocate_plainly(void *old, size_t size, Caller caller) {
  bool plain = old && !is_internal(old) && !settings.sample_bytes;
  Stream *stream = likely(plain) ? stream_enter_quickly() : NULL;
  if (unlikely(!stream)) return reallocate_slowly(old, size, caller);
  AllocatorCall request = {
      .call = call_realloc, .block = old, .size = size, .callee = CALLEE_REALLOC};
  void *block = resize_in(stream, &request, true, false, caller);
  stream_leave(stream);
  return block;
}

ALWAYS_INLINE void *reallocate(void *old, size_t size) {
  bool unsampled = sampling_skipped(old) && sampling_skips(size);
  return unsampled ? real.realloc(old, size) : reallocate_plainly(old, size, THIS_CALLER());
}

EXPORT void *realloc(void *old, size_t size) { return reallocate(old, size); }

EXPORT void *reallocarray(void *old, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    errno = ENOMEM;
    return NULL;
  }
  image_ensure_started();
  /* The C library's goes on to a realloc that the program has replaced. */
  if (host.obstacle || host.malloc_owner) return real.reallocarray(old, count, size);
  return reallocate(old, bytes);
}
