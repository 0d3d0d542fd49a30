/* CPython's allocator. What pymalloc passes on to malloc is recorded there, so these hooks enter a
 * stream only before or after the real call. The GIL keeps each address's events in order. */
#include "hooks/python.h"

#include "common/format/pymalloc.h"
#include "events/pause.h"
#include "hooks/allocate.h"
#include "lifecycle/python_end.h"
#include "python/allocator.h"
#include "python/arenas.h"
#include "python/back_doors.h"
#include "python/code.h"
#include "python/free_lists.h"
#include "python/guard.h"

/* The hooks can outlive the recording that wanted them, and the next may have --no-python. It can
 * begin while this thread stands here, so the layout is sure only once a stream is entered. */
ALWAYS_INLINE Stream *enter(void) {
  Stream *stream = stream_enter_quickly();
  if (unlikely(!stream) && !(stream = stream_start_and_enter())) return NULL;
  if (likely(python.layout)) return stream;
  stream_leave(stream);
  return NULL;
}

/* An arena from before the hooks is learnt a page at a time, from the objects in it. */
static NOINLINE bool learn_arena(const void *block, size_t size) {
  return python_uses_pymalloc && arenas_add((Span){(uintptr_t)block, size});
}

/* A scan keeps only the pointers into pages that are known, and a container is held by an address
 * past its links, which may be in the next page. */
ALWAYS_INLINE bool is_in_arena(const void *block, size_t size) {
  return likely(arenas_hold_all(block, size)) || learn_arena(block, size);
}

ALWAYS_INLINE void put_object_event(Stream *stream, const void *block, size_t size, Caller caller) {
  if (unlikely(this_thread.category != stream->category)) stream_update_category(stream);
  ThreadStream *own = (ThreadStream *)stream;
  walker_walk(&own->walker, caller);
  Capture stack = python_stack_capture(own, python.layout, stream_cursor(stream));
  *stack.out = TAG_OBJECT;
  stream_publish(stream,
                 put_allocate(&stream->codec, stack.out + 1, (uintptr_t)block, size, stack.slot));
}

ALWAYS_INLINE void record_object(const void *block, size_t size, Caller caller) {
  if (sampling_skips(size)) return;
  Stream *stream = enter();
  if (unlikely(!stream)) return;
  if (likely(is_wanted(block, size) && stream_prepare(stream)))
    put_object_event(stream, block, size, caller);
  stream_leave(stream);
}

ALWAYS_INLINE void record_object_free(const void *block, Caller caller) {
  if (sampling_skipped(block)) return;
  Stream *stream = enter();
  if (unlikely(!stream)) return;
  if (likely((!settings.sample_bytes || sampling_forget(block)) && stream_prepare(stream)))
    put_free_event(stream, block, settings.free_stacks ? &caller : NULL);
  stream_leave(stream);
}

ALWAYS_INLINE void *finish_allocation(void *block, size_t size, Caller caller) {
  if (likely(pymalloc_serves(size) && block && is_in_arena(block, size)))
    record_object(block, size, caller);
  this_thread.fresh_object = ~(uintptr_t)block;
  this_thread.has_gil = false;
  return block;
}

ALWAYS_INLINE void free_object(void *context, void *block, Caller caller) {
  if (likely(arenas_hold(block))) record_object_free(block, caller);
  python_real.objects.free(context, block);
}

static NOINLINE void free_spare_keys(void *context, Caller caller) {
  for (void *keys; (keys = back_doors_take_keys());) free_object(context, keys, caller);
}

/* A string's flags are one byte of a word. The rest would stay as the block's last owner left it,
 * and could make a pointer to a lost object. */
static void *on_malloc(void *context, size_t size) {
  if (back_doors_have_keys()) free_spare_keys(context, THIS_CALLER());
  if (unlikely(size == PYTHON_FLOAT_BYTES)) back_doors_note_float();
  this_thread.has_gil = true;
  uintptr_t *block = python_real.objects.malloc(context, size);
  if (size >= PYTHON_TEXT_STATE + sizeof *block && likely(block))
    block[PYTHON_TEXT_STATE / sizeof *block] = 0;
  return finish_allocation(block, size, THIS_CALLER());
}

static void *on_calloc(void *context, size_t count, size_t size) {
  this_thread.has_gil = true;
  return finish_allocation(python_real.objects.calloc(context, count, size), count * size,
                           THIS_CALLER());
}

/* A block of malloc's stays there, however small it becomes. */
static void *on_realloc(void *context, void *old, size_t size) {
  bool was_object = arenas_hold(old);
  /* Until the events are written a scan reads the old block, whose first word the free takes. */
  volatile uintptr_t first_word = was_object ? *(const uintptr_t *)old : 0;
  this_thread.has_gil = true;
  void *block = python_real.objects.realloc(context, old, size);
  if (block && was_object) record_object_free(old, THIS_CALLER());
  bool may_be_object = !old || was_object || arenas_hold(block);
  finish_allocation(block, may_be_object ? size ?: block == old : 0, THIS_CALLER());
  (void)first_word;
  return block;
}

static void on_free(void *context, void *block) {
  if (back_doors_have_keys()) free_spare_keys(context, THIS_CALLER());
  free_object(context, block, THIS_CALLER());
  python_end_poll();
}

/* From 3.14 a freed int waits in a list for the next, which may be of quite another line and last
 * far longer. So its reuse is recorded as what it was before: a free and an allocation. */
static int on_object_event(void *object, int event, void *unused) {
  enum { CREATED = 0, INT_BYTES = 32 };
  (void)unused;
  if (event != CREATED ||
      *(const uintptr_t *)((char *)object + PYTHON_OBJECT_TYPE) != python.int_type)
    return 0;
  if (this_thread.fresh_object != ~(uintptr_t)object && !python_has_debug_hooks &&
      arenas_hold(object)) {
    this_thread.has_gil = true;
    record_object_free(object, THIS_CALLER());
    finish_allocation(object, INT_BYTES, THIS_CALLER());
  }
  this_thread.fresh_object = 0;
  return 0;
}

/* From 3.11, frames come from here too, in smaller pieces. */
static void *on_map(void *context, size_t bytes) {
  if (!python.call.is_initialized()) allocator_wrap_again();
  bool is_arena = this_thread.has_gil && bytes >= PYMALLOC_SMALL_ARENA_BYTES;
  this_thread.maps_arena = is_arena && python.layout;
  void *start = python_real.arenas.map(context, bytes);
  this_thread.maps_arena = false;
  if (start && is_arena && !arenas_add((Span){(uintptr_t)start, bytes}))
    image_stop((Trouble){.cause = STOP_NO_MEMORY});
  return start;
}

static void on_unmap(void *context, void *start, size_t bytes) {
  Span span = {(uintptr_t)start, bytes};
  if (!arenas_hold(start)) python_end_poll();
  arenas_remove(span);
  guard_forget(span);
  python.epoch++;
  python_real.arenas.unmap(context, start, bytes);
}

static void on_module(const Module *module) {
  static const PythonAllocators hooks = {
      {NULL, on_malloc, on_calloc, on_realloc, on_free}, {NULL, on_map, on_unmap}, on_object_event};
  if (!interpreter_recognize(module)) return;
  allocator_wrap(&hooks);
  free_lists_watch();
}

void python_install(void) { modules_watch(on_module); }

/* Nothing says what becomes of its arenas and its code from here on. */
void python_release(void) {
  if (interpreter_is_wrapped()) {
    if (!allocator_unwrap()) return;
    code_unwatch();
    free_lists_unwatch();
    arenas_forget_all();
  }
  interpreter_forget();
}
