#include "hooks/gates.h"

#include "divert/diverted.h"
#include "events/owners.h"
#include "hooks/allocate.h"

#include <string.h>
#include <unwind.h>

enum { LOG2_ALIGNMENT_MASK = 0x3f }; /* Of jemalloc's flags. */

typedef uintptr_t Original(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

typedef struct {
  AllocatorCall request; /* First, so that the calls below can find the rest. */
  const Diverted *function;
  GateCall *gate;
} DivertedCall;

static uintptr_t argument(const DivertedCall *call, uint8_t position) {
  return position ? call->gate->arguments[position - 1] : 0;
}

ALWAYS_INLINE uintptr_t run_original(const Diverted *function, const uintptr_t *with) {
  bool outer = this_thread.in_allocator;
  this_thread.in_allocator = true;
  uintptr_t result =
      ((Original *)function->original)(with[0], with[1], with[2], with[3], with[4], with[5]);
  this_thread.in_allocator = outer;
  return result;
}

/* A program's own malloc may only wrap the next one, which is an exported hook. That must not take
 * a shortcut past the question of who is calling. */
static NOINLINE uintptr_t run_without_shortcuts(const Diverted *function, const uintptr_t *with) {
  uint64_t credit = this_thread.sample_credit;
  this_thread.sample_credit = 0;
  this_thread.ready = NULL;
  uintptr_t result = run_original(function, with);
  this_thread.sample_credit = credit;
  return result;
}

/* A function that returns nothing may be trusted to leave the register of the result alone. */
static void *call_original(AllocatorCall *request) {
  const DivertedCall *call = (DivertedCall *)request;
  const Diverted *function = call->function;
  bool may_wrap = !function->allocator->code && !function->allocator->fills_module;
  uintptr_t result = may_wrap && !thread_is_in_hook()
                         ? run_without_shortcuts(function, call->gate->arguments)
                         : run_original(function, call->gate->arguments);
  if (function->entry.kind != ENTRY_FREE) call->gate->result = result;
  return (void *)result;
}

/* One that returns an error's number. A size other than 0 with no result says that it failed. */
static void *call_into_place(AllocatorCall *request) {
  DivertedCall *call = (DivertedCall *)request;
  if (!(int)(uintptr_t)call_original(request))
    return *(void **)call->gate->arguments[call->function->entry.block - 1];
  request->size = SIZE_MAX;
  return NULL;
}

/* A size of 0 with no result says that the block is gone. */
static void *call_reallocf(AllocatorCall *request) {
  void *block = call_original(request);
  if (!block) request->size = 0;
  return block;
}

/* It resizes in place, to between `size` and `extra` more, or else counts as having failed. */
static void *call_xallocx(AllocatorCall *request) {
  DivertedCall *call = (DivertedCall *)request;
  size_t extra = argument(call, call->function->entry.count);
  size_t usable = (size_t)call_original(request);
  if (usable < request->size) return NULL;
  request->size += usable - request->size < extra ? usable - request->size : extra;
  return request->block;
}

static void describe_request(DivertedCall *call) {
  EntryPoint entry = call->function->entry;
  AllocatorCall *request = &call->request;
  request->size = argument(call, entry.size);
  if (entry.count && entry.kind != ENTRY_STRETCH &&
      __builtin_mul_overflow(request->size, argument(call, entry.count), &request->size))
    request->size = SIZE_MAX;
  request->alignment = entry.jemalloc_flags
                           ? (size_t)1
                                 << (argument(call, entry.jemalloc_flags) & LOG2_ALIGNMENT_MASK)
                           : argument(call, entry.alignment);
}

/* While the recorder calls the loader, the block is its own, and the allocator is not asked. */
static void allocate_block(DivertedCall *call, Caller caller) {
  call->gate->result = (uintptr_t)allocate(&call->request, caller);
}

static void allocate_into(DivertedCall *call, Caller caller) {
  call->request.call = call_into_place;
  if (this_thread.internal)
    call_original(&call->request);
  else
    allocate(&call->request, caller);
}

/* No stream is held meanwhile, since it may throw, and the size of a text is not known before. */
static void allocate_then_record(DivertedCall *call, Caller caller) {
  void *block = call_original(&call->request);
  if (!block || call->request.block || this_thread.internal) return;
  if (call->function->entry.kind == ENTRY_COPY_TEXT) call->request.size = strlen(block) + 1;
  call->request.call = already_allocated;
  call->request.block = block;
  allocate(&call->request, caller);
}

static void resize_block(DivertedCall *call, Caller caller) {
  /* The allocator must not see a block of the recorder's, whose contents are copied instead. */
  if (is_internal(call->request.block)) call->gate->arguments[call->function->entry.block - 1] = 0;
  call->gate->result = (uintptr_t)resize_any(&call->request, caller);
}

static void resize_into(DivertedCall *call, Caller caller) {
  void **place = call->request.block;
  call->request.block = place ? *place : NULL;
  call->request.call = call_into_place;
  resize_any(&call->request, caller);
}

static void free_block(DivertedCall *call, Caller caller) {
  void *block = call->request.block;
  /* dlerror() frees NULL. A wrapper that then looked up the next `free` would wipe the error. */
  if (is_internal(block) || (!block && this_thread.internal)) return;
  bool unseen =
      !block || (sampling_skipped(block) && !span_has(host.loader, caller_address(caller)));
  Stream *stream = unseen ? NULL : record_release(block, caller);
  if (!stream) {
    call_original(&call->request);
    return;
  }
  callout_make(stream, call_original, &call->request);
  stream_leave(stream);
}

static bool release_visited(void *heap, void *area, void *block, size_t bytes, void *caller) {
  (void)heap, (void)area, (void)bytes;
  Stream *stream = block ? record_release(block, *(Caller *)caller) : NULL;
  if (stream) stream_leave(stream);
  return true;
}

/* A linker drops it if nothing calls it. mimalloc always calls mi_heap_destroy, but few programs
 * ever get there. */
static void note_want_of_visitor(void) {
  static _Atomic uint32_t noted_era;
  image_ensure_started();
  if (atomic_exchange(&noted_era, this_image.era) != this_image.era)
    record_gap(GAP_OWN_ALLOCATOR,
               "those that mi_heap_destroy has freed cannot be listed; link with "
               "-Wl,-u," VISIT_HEAP_NAME);
}

static void destroy_heap(DivertedCall *call, Caller caller) {
  bool (*visit)(uintptr_t, bool, __typeof__(release_visited) *, void *) =
      call->function->allocator->visit_heap;
  uintptr_t heap = call->gate->arguments[0];
  if (!visit) note_want_of_visitor();
  if (visit && heap) visit(heap, true, release_visited, &caller);
  call_original(&call->request);
}

/* An allocator's library calls its own entry points only for itself or for its caller. */
static bool is_inner(const Diverted *function, Caller caller) {
  const Allocator *allocator = function->allocator;
  return is_allocators_own_call(caller) ||
         (allocator->fills_module && span_has(allocator->module, caller_address(caller)));
}

__attribute__((used)) void pass_gate(GateCall *gate, size_t number, Caller caller) {
  DivertedCall call = {{.call = call_original}, &diverted[number], gate};
  if (unlikely(is_inner(call.function, caller))) {
    call_original(&call.request);
    return;
  }
  describe_request(&call);
  call.request.block = (void *)argument(&call, call.function->entry.block);
  switch ((EntryKind)call.function->entry.kind) {
  case ENTRY_ALLOCATE: allocate_block(&call, caller); break;
  case ENTRY_ALLOCATE_INTO: allocate_into(&call, caller); break;
  case ENTRY_NEW:
  case ENTRY_COPY_TEXT: allocate_then_record(&call, caller); break;
  case ENTRY_RESIZE_OR_FREE: call.request.call = call_reallocf; /* fall through */
  case ENTRY_RESIZE: resize_block(&call, caller); break;
  case ENTRY_RESIZE_INTO: resize_into(&call, caller); break;
  case ENTRY_STRETCH:
    call.request.call = call_xallocx;
    resize_any(&call.request, caller);
    break;
  case ENTRY_FREE: free_block(&call, caller); break;
  case ENTRY_MEASURE:
    note_use_of_slack();
    call_original(&call.request);
    break;
  case ENTRY_HOUSEKEEPING: call_original(&call.request); break;
  case ENTRY_DESTROY_HEAP: destroy_heap(&call, caller); break;
  }
}

/* It needs nothing of an unwinder's library: no code of ours has to run in the frame. */
__attribute__((used)) _Unwind_Reason_Code leave_gate(int version, _Unwind_Action actions) {
  (void)version;
  if (actions & _UA_CLEANUP_PHASE) this_thread.in_allocator = false;
  return _URC_CONTINUE_UNWIND;
}

CPU_DEFINE_GATES(gates, pass_gate, leave_gate);
