/* The stack of an event in a process that has a Python interpreter. Two hashes name it, and the
 * frames are merged only when the dictionary lacks it. */
#include "events/events.h"

#include "python/allocator.h"
#include "python/merge.h"
#include "state/memory.h"

static NOINLINE Capture capture_native(ThreadStream *own, uint8_t *out) {
  if (span_has(python.module, arch_unsigned(own->walker.innermost->value)) &&
      !python.call.is_initialized())
    allocator_wrap_again();
  uint64_t hash = ~own->walker.innermost->hash; /* See stream_capture_rest(). */
  if (!dictionary_has(&own->dictionary, hash))
    out = dictionary_define(&own->dictionary, &own->walker, &own->stream.codec, out, hash);
  return (Capture){out, dictionary_slot(hash)};
}

static NOINLINE uint8_t *define(ThreadStream *own, const PythonLayout *layout, uint8_t *out,
                                uint64_t hash) {
  uint32_t count = merge_frames(own->python, layout, &own->walker);
  if (this_thread.has_gil && interpreter_find_modules(own->python->thread))
    allocator_trace_objects();
  own->walker.untouched = own->walker.words + SENTINEL_WORDS - 1;
  return dictionary_define_frames(&own->dictionary, &own->stream.codec, out, hash,
                                  own->python->merged, count);
}

Capture python_stack_capture(ThreadStream *own, const PythonLayout *layout, uint8_t *out) {
  uintptr_t thread = python_thread();
  if (unlikely(thread && !own->python)) own->python = memory_take(sizeof *own->python);
  PythonStack *stack = own->python;
  if (!thread || unlikely(!stack)) return capture_native(own, out);
  frames_walk(stack, layout, thread);
  if (!stack->depth) return capture_native(own, out);

  uint64_t hash = own->walker.innermost->hash + stack->frames[stack->depth].hash;
  if (unlikely(!dictionary_has(&own->dictionary, hash))) out = define(own, layout, out, hash);
  return (Capture){out, dictionary_slot(hash)};
}
