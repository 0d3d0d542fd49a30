#include "python/merge.h"

#include "host/host.h"
#include "python/code.h"
#include "python/extent.h"
#include "python/guard.h"
#include "stack/careful.h"

typedef struct {
  PythonStack *stack;
  const PythonLayout *layout;
  const Walker *walker;
  const KeptWord *outermost;
  uint32_t count;    /* Of merged frames. */
  uint32_t depth;    /* Of the innermost Python frame that has no place yet, or 0. */
  uint32_t last;     /* Of the outermost one in its group. */
  uintptr_t anchor;  /* An address in the native frame that runs this group, or 0. */
  uintptr_t c_frame; /* That of the next group. */
  bool hides, seeks_cold_part, has_python;
} Merge;

/* Of a stack frame of the interpreter's loop, once one has been seen. */
static _Atomic uintptr_t loop_frame_bytes;

/* ---- Python's frames ------------------------------------------------------------------------- */

static uint8_t byte_of(const PythonFrame *frame, unsigned offset) {
  return *(const uint8_t *)(frame->address + offset);
}

/* Python's own tracebacks leave out a frame that has not got past its prologue. */
static bool has_begun(const PythonLayout *layout, const PythonFrame *frame, int32_t offset) {
  enum { OWNED_BY_GENERATOR = 1, INSTRUCTION_BYTES = 2 };
  if (!python_has_light_frames(layout) || byte_of(frame, layout->frame.owner) == OWNED_BY_GENERATOR)
    return true;
  int32_t first = (int32_t)guarded_word(frame_code(frame) + layout->code.first_traceable);
  return offset >= (int64_t)first * INSTRUCTION_BYTES;
}

static int32_t offset_of(const PythonLayout *layout, const PythonFrame *frame) {
  if (python_has_light_frames(layout))
    return (int32_t)(frame->instruction - frame_code(frame) - layout->code.basic_size);
  return (int32_t)((uint32_t)frame->instruction << (layout->minor == 10));
}

static uint32_t number_of(const PythonLayout *layout, const PythonFrame *frame) {
  CodePlace place = {frame_code(frame), frame->code_hash, .offset = offset_of(layout, frame)};
  if (frame->code_hash == NOT_CODE || !has_begun(layout, frame, place.offset)) return NOT_A_FRAME;
  /* Without the GIL, another thread may be changing them. */
  if (this_thread.has_gil) place.globals = guarded_word(frame->address + layout->frame.globals);
  return code_frame_number(&place);
}

static void add(Merge *merge, uint32_t frame) {
  if (merge->count <= MAX_STACK_FRAMES) merge->stack->merged[merge->count++] = frame;
}

static bool ends_group(const PythonLayout *layout, const PythonFrame *frame) {
  if (!python_has_light_frames(layout)) return true;
  return layout->frame.is_entry ? byte_of(frame, layout->frame.is_entry)
                                : frame_is_shim(layout, frame->address);
}

static void find_group(Merge *merge) {
  const PythonLayout *layout = merge->layout;
  const PythonFrame *frames = merge->stack->frames;
  merge->last = merge->depth;
  while (merge->last > 1 && !ends_group(layout, &frames[merge->last])) merge->last--;
  if (layout->thread.c_frame) {
    merge->anchor = merge->c_frame;
    merge->c_frame = guarded_word(merge->c_frame + layout->c_frame.previous);
  } else if (python_has_light_frames(layout)) {
    merge->anchor = frames[merge->last].address;
  }
}

static void add_group(Merge *merge) {
  for (; merge->depth >= merge->last; merge->depth--) {
    PythonFrame *frame = &merge->stack->frames[merge->depth];
    if (!frame->number) frame->number = number_of(merge->layout, frame);
    if (frame->number == NOT_A_FRAME || frame->number == FRAME_CUT) continue;
    add(merge, frame->number);
    merge->has_python = true;
  }
  if (merge->depth) find_group(merge);
}

/* ---- Native frames --------------------------------------------------------------------------- */

static uintptr_t address_of(const KeptWord *word) { return arch_unsigned(word->value); }

/* Where the frame's own part of the stack begins, or a little below that. */
static uintptr_t bottom_of(const KeptWord *word) {
  return noted_sp(word->slot, word->sp) ?: (uintptr_t)(word->slot + 1);
}

/* The word of the next frame outwards, or NULL. */
static const KeptWord *caller_of(const Merge *merge, const KeptWord *word) {
  if (word <= merge->outermost) return NULL;
  do word--;
  while (word > merge->outermost && word->frame == NOT_A_FRAME);
  return word->frame == NOT_A_FRAME ? NULL : word;
}

#define FOR_EACH_NATIVE(word, merge)                                                               \
  for (const KeptWord *word = caller_of(merge, (merge)->walker->innermost + 1); word;              \
       word = caller_of(merge, word))

/* Where a frame's bottom is not known exactly, the anchor may pick the loop's caller, which
 * serves as well.
 *
 * The compiler moves the loop's rare cases far from its symbol. Their frame has the same size. */
static bool runs_group(const Merge *merge, const KeptWord *word) {
  bool is_in_loop = span_has(python.loop, address_of(word));
  const KeptWord *caller = caller_of(merge, word);
  bool is_measured = caller && caller->slot != &never_matches && word->slot != &never_matches;
  if (is_measured && merge->anchor)
    return bottom_of(word) <= merge->anchor && merge->anchor < bottom_of(caller);
  uintptr_t bytes = is_measured ? bottom_of(caller) - bottom_of(word) : 0;
  if (!is_in_loop) return merge->seeks_cold_part && bytes && bytes == loop_frame_bytes;
  if (bytes && !loop_frame_bytes) loop_frame_bytes = bytes;
  return true;
}

static bool lacks_calls_of_loop(const Merge *merge) {
  uint32_t calls = 0;
  FOR_EACH_NATIVE(word, merge) calls += span_has(python.loop, address_of(word));
  return calls < merge->depth;
}

/* Returns the frame that marks an early end of the native stack, or NOT_A_FRAME. */
static uint32_t add_native_frames(Merge *merge) {
  uint32_t api_function = NOT_A_FRAME;
  FOR_EACH_NATIVE(word, merge) {
    if (word->frame < FRAME_FIRST_DEFINED) return word->frame;
    if (span_has(host.recorder, address_of(word))) continue;
    bool is_interpreters = span_has(python.module, address_of(word));
    if (merge->depth && (is_interpreters || merge->anchor) && runs_group(merge, word)) {
      add_group(merge);
      if (!is_interpreters) add(merge, word->frame);
    } else if (merge->hides && extent_holds(address_of(word)) && word != merge->outermost) {
      api_function = word->frame;
    } else {
      if (!merge->count && api_function != NOT_A_FRAME) add(merge, api_function);
      add(merge, word->frame);
    }
  }
  return NOT_A_FRAME;
}

static Merge merge_once(PythonStack *stack, const PythonLayout *layout, const Walker *walker,
                        bool hides) {
  Merge merge = {
      stack, layout, walker, walker_outermost_frame(walker), .depth = stack->depth, .hides = hides};
  if (layout->thread.c_frame) merge.c_frame = guarded_word(stack->thread + layout->thread.c_frame);
  find_group(&merge);
  merge.seeks_cold_part = !merge.anchor && lacks_calls_of_loop(&merge);
  uint32_t marker = add_native_frames(&merge);
  while (merge.depth) add_group(&merge);
  if (marker != NOT_A_FRAME || stack->cut) add(&merge, stack->cut ? FRAME_CUT : marker);
  return merge;
}

uint32_t merge_frames(PythonStack *stack, const PythonLayout *layout, const Walker *walker) {
  Merge merge = merge_once(stack, layout, walker, true);
  if (!merge.has_python) merge = merge_once(stack, layout, walker, false);
  if (merge.count > MAX_STACK_FRAMES && stack->merged[MAX_STACK_FRAMES] >= FRAME_FIRST_DEFINED)
    stack->merged[MAX_STACK_FRAMES] = FRAME_CUT;
  return merge.count;
}
