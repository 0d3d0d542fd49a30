#include "python/frames.h"

#include "python/code.h"
#include "python/guard.h"

enum {
  LOOKBACK = 4,          /* Of the last walk's frames, only so many are searched for a match. */
  LAST_FRAME_WORD = 104, /* No layout has a field beyond it. */
};

ALWAYS_INLINE uintptr_t word_at(uintptr_t address) { return *(const uintptr_t *)address; }

ALWAYS_INLINE uintptr_t current_frame(const PythonLayout *layout, uintptr_t thread) {
  if (layout->thread.frame) return guarded_word(thread + layout->thread.frame);
  return guarded_word(guarded_word(thread + layout->thread.c_frame) + layout->c_frame.frame);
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

void frames_walk(PythonStack *stack, const PythonLayout *layout, uintptr_t thread) {
  uint64_t epoch = atomic_load_explicit(&python.epoch, memory_order_relaxed);
  uint32_t old = likely(epoch == stack->epoch && !stack->cut) ? stack->depth : 0;
  uint32_t kept = 0, count = 0;
  uintptr_t address = current_frame(layout, thread);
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
