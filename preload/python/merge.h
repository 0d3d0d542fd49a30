/* Makes one stack of a thread's native frames and its Python frames.
 *
 * Each native call of the interpreter's loop runs a group of Python frames, which take its place.
 * From 3.10 it keeps something on the native stack, whose address says which call it is. The rest
 * of the interpreter's frames are left out, but for the function of its API that native code has
 * called to allocate, and for the outermost, which all of a thread's stacks share. */
#ifndef HEAPLEDGER_PYTHON_MERGE_H
#define HEAPLEDGER_PYTHON_MERGE_H

#include "python/frames.h"
#include "stack/walk.h"

static inline const KeptWord *walker_outermost_frame(const Walker *walker) {
  const KeptWord *word = walker_outermost(walker);
  while (word < walker->innermost && word->frame == NOT_A_FRAME) word++;
  return word;
}

/* Fills `stack->merged`, innermost first, and returns the number of frames. */
uint32_t merge_frames(PythonStack *stack, const PythonLayout *layout, const Walker *walker);

#endif
