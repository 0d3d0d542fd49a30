/* Follows the calling thread's chain of Python frames, reusing what it can of the walk before.
 *
 * It needs no GIL: no other thread changes these frames, but for one that shuts the interpreter
 * down. As in stack/walk.h, a frame that was met before proves nothing by itself. All that the last
 * walk read beyond it is compared, from the inside out, so each address that is read has just been
 * found in a living frame. */
#ifndef HEAPLEDGER_PYTHON_FRAMES_H
#define HEAPLEDGER_PYTHON_FRAMES_H

#include "common/format/records.h"
#include "python/cpython.h"

/* From 3.12 each native call of the interpreter adds a frame that has no code. */
enum { MAX_PYTHON_FRAMES = 2 * MAX_STACK_FRAMES, JUDGED_STACK_BITS = 10 };

typedef struct {
  uintptr_t address;
  uintptr_t code, instruction; /* The words as the frame has them. */
  uint64_t code_hash;          /* Or NOT_CODE. */
  uint64_t hash;               /* Of the frames from the outermost to this one. */
  uint32_t number;             /* In the trace, or 0 if that has not been looked up. */
} PythonFrame;

/* All zeros at first. */
typedef struct PythonStack {
  uint32_t depth;
  bool cut; /* There are more frames outside these. */
  uint64_t epoch;
  uintptr_t thread;                          /* Its PyThreadState. */
  PythonFrame frames[MAX_PYTHON_FRAMES + 1]; /* From 1, the outermost, up to `depth`. */
  PythonFrame fresh[MAX_PYTHON_FRAMES];      /* Of the walk under way, innermost first. */
  uint32_t merged[MAX_STACK_FRAMES + 1];     /* See python/merge.h. */
  /* The hashes of some native stacks, each plus its ChainKind. */
  uint64_t judged[1 << JUDGED_STACK_BITS];
} PythonStack;

/* The state of the calling thread, or 0 if it has none that may be read. */
ALWAYS_INLINE uintptr_t python_thread(void) {
  void *thread = this_thread.has_gil ? python.call.running_thread() : python.call.own_thread();
  void *finalizing = *python.finalizing;
  return unlikely(finalizing) && finalizing != thread ? 0 : (uintptr_t)thread;
}

void frames_walk(PythonStack *stack, const PythonLayout *layout, uintptr_t thread);

/* From 3.14 its low bits say how the reference is counted. */
ALWAYS_INLINE uintptr_t frame_code(const PythonFrame *frame) {
  return frame->code & -sizeof(void *);
}

/* Whether it only marks a native call of the interpreter. It then lies in that call's stack frame.
 */
ALWAYS_INLINE bool frame_is_shim(const PythonLayout *layout, uintptr_t frame) {
  enum { FIRST_NATIVE_OWNER = 3 };
  return layout->frame.owner &&
         *(const uint8_t *)(frame + layout->frame.owner) >= FIRST_NATIVE_OWNER;
}

#endif
