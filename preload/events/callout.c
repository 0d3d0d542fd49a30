#include "events/callout.h"

#include "common/os/sys.h"
#include "events/own_stream.h"
#include "events/sampling.h"

#include <unwind.h>

/* No pointer, and nothing else writes it. */
static uintptr_t mark_of(const Stream *stream) { return ~(uintptr_t)stream; }

/* A resize that has not returned has failed, so its block stays. */
static void take_back(Stream *stream) {
  if (stream->callout.forgotten) sampling_remember(stream->callout.forgotten);
  stream->buffer->moving = 0;
  stream->callout = (Callout){0};
  stream_leave(stream);
}

/* It needs nothing of an unwinder's library: no code of ours has to run in the frame. */
__attribute__((used)) _Unwind_Reason_Code unwind_callout(int version, _Unwind_Action actions) {
  (void)version;
  Stream *innermost = NULL;
  for (Stream *stream = own_stream(); stream; stream = stream->nested)
    if (stream->callout.mark) innermost = stream;
  if (innermost && actions & _UA_CLEANUP_PHASE) take_back(innermost);
  return _URC_CONTINUE_UNWIND;
}

NOINLINE void *callout_make(Stream *stream, void *(*call)(AllocatorCall *),
                            AllocatorCall *request) {
  __asm__(".cfi_personality 0x1b, unwind_callout");
  volatile uintptr_t mark = mark_of(stream);
  atomic_signal_fence(memory_order_seq_cst);
  stream->callout.mark = &mark;
  void *result = call(request);
  stream->callout = (Callout){0};
  atomic_signal_fence(memory_order_seq_cst);
  return result;
}

bool callout_end_if_abandoned(Stream *stream) {
  const volatile uintptr_t *mark = stream->callout.mark;
  if (!mark || (sys_is_readable((uintptr_t)mark) && *mark == mark_of(stream))) return false;
  take_back(stream);
  return true;
}
