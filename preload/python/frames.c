#include "python/frames.h"

#include "python/code.h"
#include "python/guard.h"

enum {
  LOOKBACK = 4,          /* Of the last walk's frames, only so many are searched for a match. */
  LAST_FRAME_WORD = 104, /* No layout has a field beyond it. */
};

ALWAYS_INLINE uintptr_t word_at(uintptr_t address) { return *(const uintptr_t *)address; }

/* The field of a thread's state that leads to its frames. */
ALWAYS_INLINE uintptr_t head_of(const PythonLayout *layout, uintptr_t thread) {
  return thread + (layout->thread.frame ?: layout->thread.c_frame);
}

ALWAYS_INLINE uintptr_t current_frame(const PythonLayout *layout, uintptr_t head) {
  return layout->thread.frame ? head : guarded_word(head + layout->c_frame.frame);
}

ALWAYS_INLINE bool is_readable(const PythonLayout *layout, uintptr_t frame) {
  if (unlikely(!guard_allows(frame))) return false;
  uintptr_t last =
      layout->frame.owner ? layout->frame.owner & -sizeof frame : layout->frame.instruction;
  return likely(frame % SMALLEST_PAGE_BYTES < SMALLEST_PAGE_BYTES - LAST_FRAME_WORD) ||
         guard_allows(frame + last);
}

/* The depth of the innermost frame, from `depth` outwards, that is not as it was; or 0. */
ALWAYS_INLINE uint32_t first_changed(const PythonStack *stack, const PythonLayout *layout,
                                     uint32_t depth) {
  const PythonFrame *frame = &stack->frames[depth];
  while (frame > stack->frames &&
         word_at(frame->address + layout->frame.instruction) == frame->instruction &&
         word_at(frame->address + layout->frame.code) == frame->code &&
         word_at(frame->address + layout->frame.previous) == frame[-1].address)
    frame--;
  return (uint32_t)(frame - stack->frames);
}

/* The depth at which the last walk had this frame and all its callers, or 0. `*old` is the greatest
 * that could still match, and falls. */
ALWAYS_INLINE uint32_t meet_last_walk(const PythonStack *stack, const PythonLayout *layout,
                                      uint32_t *old, uintptr_t address) {
  for (uint32_t depth = *old; depth && depth + LOOKBACK > *old; depth--) {
    if (stack->frames[depth].address != address) continue;
    uint32_t changed = first_changed(stack, layout, depth);
    if (!changed) return depth;
    *old = changed - 1;
    break;
  }
  return 0;
}

ALWAYS_INLINE void add_fresh(PythonStack *stack, const PythonLayout *layout, uint32_t kept,
                             uint32_t count) {
  uintptr_t relative = python_has_light_frames(layout) ? UINTPTR_MAX : 0;
  PythonFrame *frame = &stack->frames[kept];
  for (stack->depth = kept + count; count--; frame++) {
    const PythonFrame *fresh = &stack->fresh[count];
    uintptr_t code = frame_code(fresh);
    uint64_t name = frame_is_shim(layout, fresh->address) ? NOT_CODE : code_hash(code);
    uint64_t place = name + fresh->instruction - (code & relative);
    frame[1] = (PythonFrame){
        fresh->address, fresh->code, fresh->instruction, name, code_mix(frame->hash, place), 0};
  }
}

static NOINLINE void walk_changed(PythonStack *stack, const PythonLayout *layout,
                                  uintptr_t thread) {
  uint64_t epoch = atomic_load_explicit(&python.epoch, memory_order_relaxed);
  uint32_t old = likely(epoch == stack->epoch && !stack->cut) ? stack->depth : 0;
  uint32_t kept = 0, count = 0;
  uintptr_t address = current_frame(layout, guarded_word(head_of(layout, thread)));
  for (; address && count < MAX_PYTHON_FRAMES; count++) {
    kept = meet_last_walk(stack, layout, &old, address);
    if (likely(kept && kept + count <= MAX_PYTHON_FRAMES)) break;
    if (unlikely(kept)) kept = old = 0;
    if (!is_readable(layout, address)) break;
    PythonFrame *fresh = &stack->fresh[count];
    fresh->address = address;
    fresh->code = word_at(address + layout->frame.code);
    fresh->instruction = word_at(address + layout->frame.instruction);
    address = word_at(address + layout->frame.previous);
  }
  stack->epoch = epoch;
  stack->thread = thread;
  stack->cut = address && !kept;
  add_fresh(stack, layout, kept, count);
}

/* One instruction often makes many objects, and then all is as it was. */
void frames_walk(PythonStack *stack, const PythonLayout *layout, uintptr_t thread) {
  uint32_t depth = stack->depth;
  if (!depth || thread != stack->thread || stack->cut ||
      stack->epoch != atomic_load_explicit(&python.epoch, memory_order_relaxed) ||
      current_frame(layout, word_at(head_of(layout, thread))) != stack->frames[depth].address ||
      first_changed(stack, layout, depth))
    walk_changed(stack, layout, thread);
}
