/* Every distinct call stack of an analysis, once, under a dense id that all its processes share.
 *
 * One thread may add stacks while another reads those whose ids it was handed. */
#ifndef HEAPLEDGER_READ_STACKS_H
#define HEAPLEDGER_READ_STACKS_H

#include "common/format/records.h"

#include "base/archive.h"

/* A return address, by module and offset (see code/code.h), or FRAME_CUT or FRAME_UNKNOWN_CODE. */
typedef uint32_t FrameId;

typedef uint32_t StackId;
enum { NO_STACK = 0 };                          /* The empty stack. */
enum { STACK_CAPACITY = MAX_STACK_FRAMES + 2 }; /* With the two frames that mark a cut. */

typedef struct Stacks Stacks;

Stacks *stacks_new(void);
void stacks_free(Stacks *stacks);

/* One more than the highest id. It grows while the index is made: index a Vector by StackId. */
uint32_t stacks_count(const Stacks *stacks);

/* The `kept` outermost frames of `holder`, then its own. No trie: that would cost a cache miss for
 * each frame, where this costs one for each stack. Neither it nor its frames ever move. */
typedef struct {
  const FrameId *own;
  StackId holder; /* Its own `kept` is smaller. */
  uint16_t kept, depth;
} Stack;

const Stack *stacks_at(const Stacks *stacks, StackId id);

/* Goes through a stack's frames, innermost first, and reads no more of it than it is asked for. */
typedef struct {
  const Stacks *stacks;
  const Stack *part;
  uint32_t left; /* Frames still to come. */
} StackWalk;

static inline StackWalk stack_walk(const Stacks *stacks, StackId stack) {
  const Stack *whole = stacks_at(stacks, stack);
  return (StackWalk){stacks, whole, whole->depth};
}

static inline bool stack_next(StackWalk *walk, FrameId *frame) {
  if (!walk->left) return false;
  if (walk->left == walk->part->kept) walk->part = stacks_at(walk->stacks, walk->part->holder);
  *frame = walk->part->own[--walk->left - walk->part->kept];
  return true;
}

#define FOR_EACH_FRAME(frame, of, stack)                                                           \
  for (StackWalk frame##_walk = stack_walk(of, stack); frame##_walk.stacks;                        \
       frame##_walk.stacks = NULL)                                                                 \
    for (FrameId frame = 0; stack_next(&frame##_walk, &frame);)

/* The one that has `inner` frames inside it. False if the stack is not as deep. */
bool stack_frame_at(const Stacks *stacks, StackId stack, uint32_t inner, FrameId *frame);

/* For whoever starts from the outermost: writes them all, innermost first, and returns how many. */
size_t stack_frames(const Stacks *stacks, StackId stack, FrameId frames[static STACK_CAPACITY]);

/* One frame of the stack that a stream defined last, with what is known of the stack up to it. */
typedef struct {
  FrameId frame;
  StackId holder; /* A stack that starts with the frames up to this one. */
  uint64_t hash;
} PathStep;

/* The id of the stack `path[0..depth)`, outermost first. The first `kept` steps are as an earlier
 * call left them; of the others only `frame` is set, and this call fills in the rest. */
StackId stacks_intern(Stacks *stacks, PathStep *path, size_t kept, size_t depth);

/* Loads only into a new one. Every frame must be below `frame_count`. */
void stacks_archive(Stacks *stacks, Archive *archive, uint32_t frame_count);

#endif
