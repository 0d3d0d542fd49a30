#include "hooks/allocate.h"

#include "divert/diverted.h"
#include "python/interpreter.h"

void *call_malloc(AllocatorCall *request) { return real.malloc(request->size); }

void *already_allocated(AllocatorCall *request) { return request->block; }

bool is_allocators_own_call(Caller caller) {
  if (!thread_is_in_hook() && !this_thread.in_allocator) return false;
  return span_has(host.allocator, caller_address(caller)) ||
         span_has(host.recorder, caller_address(caller)) ||
         diverted_is_inner_call(caller_address(caller));
}

static unsigned ceiling_log2(size_t number) { return 64 - (unsigned)__builtin_clzll(number - 1); }

/* Suppressions name the allocator, which a call through a pointer or a tail call does not show. An
 * address is unknown only until its first walk, so this is written once. */
void note_callee(Callee callee, uintptr_t ip) {
  uint32_t frame = rules_get(ip).frame;
  if (frame >= FRAME_FIRST_DEFINED)
    definitions_put(RECORD_CALLEE, FIELDS(NUMBER(frame), NUMBER(callee)));
}

bool put_alignment(Stream *stream, size_t alignment) {
  return stream_put(stream, RECORD_ALIGNMENT, FIELDS(NUMBER(ceiling_log2(alignment))));
}

void *allocate_slowly(AllocatorCall *request, Caller caller) {
  if (this_thread.internal) return internal_allocate(request->size, request->alignment);
  Stream *stream = stream_enter_quickly();
  if (!stream && this_image.detached) sampling_skip_while_idle();
  if (!stream && !is_allocators_own_call(caller)) stream = stream_start_and_enter();
  if (!stream) return request->call(request);
  void *block = callout_make(stream, request->call, request);
  if (block) record_allocation(stream, block, request, caller);
  stream_leave(stream);
  return block;
}

Stream *record_release(void *block, Caller caller) {
  image_ensure_started();
  if (span_has(host.loader, caller_address(caller))) {
    interpreter_note_loader_free(block);
    rules_note_loader_free(block);
  }
  bool wanted = !is_allocators_own_call(caller) &&
                (!settings.sample_bytes || (this_process.recording && sampling_forget(block)));
  Stream *stream = wanted ? stream_enter() : NULL;
  if (stream && stream_prepare(stream))
    put_free_event(stream, block, settings.free_stacks ? &caller : NULL);
  return stream;
}

void release_slowly(void *block, Caller caller) {
  if (is_internal(block)) return;
  Stream *stream = record_release(block, caller);
  real.free(block);
  if (stream) stream_leave(stream);
}

void *allocate_plainly(size_t size, Caller caller) {
  Stream *stream = likely(records_every_allocation()) ? stream_enter_quickly() : NULL;
  if (unlikely(!stream))
    return allocate_slowly(&(AllocatorCall){.call = call_malloc, .size = size}, caller);
  void *block = real.malloc(size);
  if (likely(block && stream_prepare(stream))) put_allocation_event(stream, block, size, caller);
  stream_leave(stream);
  return block;
}

void release_plainly(void *block, Caller caller) {
  bool plain = !settings.sample_bytes && !settings.free_stacks && !is_internal(block);
  Stream *stream = likely(plain) ? stream_enter_quickly() : NULL;
  if (unlikely(!stream)) {
    release_slowly(block, caller);
    return;
  }
  /* Its header, for the real free. While threads contend, no load starts until the key is taken. */
  __builtin_prefetch((const size_t *)block - 1, 1);
  if (likely(stream_prepare(stream))) put_free_event(stream, block, NULL);
  real.free(block);
  stream_leave(stream);
}
