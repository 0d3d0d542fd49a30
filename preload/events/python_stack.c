/* The stack of an event in a process that has a Python interpreter. Two hashes name it, and the
 * frames are merged only when the dictionary lacks it. */
#include "events/events.h"

#include "python/allocator.h"
#include "python/guard.h"
#include "python/merge.h"
#include "state/memory.h"

static NOINLINE Capture capture_native(ThreadStream *own, uint8_t *out) {
  if (span_has(python.module, arch_unsigned(own->walker.innermost->value)) &&
      !python.call.is_initialized())
    allocator_wrap_again();
  uint64_t hash = ~own->walker.innermost->hash; /* See stream_capture_rest(). */
  if (!dictionary_has(&own->dictionary, hash))
    out = dictionary_define(&own->dictionary, &own->walker, &own->stream.codec, out, hash);
  return (Capture){out, dictionary_slot(&own->dictionary, hash)};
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

ALWAYS_INLINE Capture capture_both(ThreadStream *own, const PythonLayout *layout, uint8_t *out,
                                   uintptr_t thread) {
  PythonStack *stack = own->python;
  frames_walk(stack, layout, thread);
  if (!stack->depth) return capture_native(own, out);

  uint64_t hash = own->walker.innermost->hash + stack->frames[stack->depth].hash;
  if (unlikely(!dictionary_has(&own->dictionary, hash))) out = define(own, layout, out, hash);
  return (Capture){out, dictionary_slot(&own->dictionary, hash)};
}

static bool is_whole(const Walker *walker) {
  return walker_outermost_frame(walker)->frame >= FRAME_FIRST_DEFINED;
}

static uint64_t *judgement_of(const ThreadStream *own) {
  return &own->python->judged[hashed_place(own->walker.innermost->hash, JUDGED_STACK_BITS)];
}

/* A whole native stack that has no Python frames now has no call of the loop, and never will. */
static NOINLINE Capture capture_doubted(ThreadStream *own, const PythonLayout *layout, uint8_t *out,
                                        uintptr_t thread) {
  uintptr_t pages[FRESH_PAGES] = {0};
  this_thread.fresh_pages = pages;
  own->python->depth = 0;
  Capture capture = capture_both(own, layout, out, thread);
  this_thread.fresh_pages = NULL;
  if (!own->python->depth && !own->python->cut && is_whole(&own->walker) &&
      guard_judge(&own->walker) == CHAIN_DOUBTED)
    *judgement_of(own) = own->walker.innermost->hash + CHAIN_UNREAD;
  return capture;
}

static ChainKind judge(const ThreadStream *own) {
  if (this_thread.has_gil) return CHAIN_SOUND;
  uint64_t hash = own->walker.innermost->hash, *judgement = judgement_of(own);
  if (unlikely(*judgement - hash >= CHAIN_KINDS)) *judgement = hash + guard_judge(&own->walker);
  ChainKind kind = (ChainKind)(*judgement - hash);
  if (kind != CHAIN_LENT) return kind;
  return this_thread.captures_free ? CHAIN_DOUBTED : CHAIN_SOUND;
}

static NOINLINE Capture capture_by_judgement(ThreadStream *own, const PythonLayout *layout,
                                             uint8_t *out, uintptr_t thread) {
  if (unlikely(thread && !own->python)) own->python = memory_take(sizeof *own->python);
  switch (thread && own->python ? judge(own) : CHAIN_UNREAD) {
  case CHAIN_SOUND: return capture_both(own, layout, out, thread);
  case CHAIN_DOUBTED: return capture_doubted(own, layout, out, thread);
  default: return capture_native(own, out);
  }
}

Capture python_stack_capture(ThreadStream *own, const PythonLayout *layout, uint8_t *out) {
  uintptr_t thread = python_thread();
  if (likely(this_thread.has_gil && thread && own->python))
    return capture_both(own, layout, out, thread);
  return capture_by_judgement(own, layout, out, thread);
}
