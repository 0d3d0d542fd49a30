/* A text for each call of each frame, made once by a function of the caller's. It tells which
 * stacks read the same, also between two recordings. */
#ifndef HEAPLEDGER_CODE_FRAME_LABELS_H
#define HEAPLEDGER_CODE_FRAME_LABELS_H

#include "code/code.h"

/* Returns a string from g_malloc. */
typedef char *(*Labeller)(const void *context, const Frame *frame, const SourceFrame *call);

typedef struct {
  char *text;
  uint64_t hash;
} CallLabel;

typedef struct FrameLabels FrameLabels;

FrameLabels *frame_labels_new(Code *code, Labeller labeller, const void *context);
void frame_labels_free(FrameLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameLabels, frame_labels_free)

/* The frame's calls, innermost first, ended by one with no text. */
const CallLabel *frame_labels_at(FrameLabels *labels, FrameId frame);

/* A hash of the stack's labels, inlined or not, less the empty ones. It stands in for them: among a
 * million stacks, the odds that any two share one by chance are 1 in 30 million. */
uint64_t frame_labels_hash(FrameLabels *labels, StackId stack);

#endif
