/* A text for each call of each frame, made once by a function of the caller's. It tells which
 * stacks read the same, also between two recordings. */
#ifndef HEAPLEDGER_CODE_CALL_TEXTS_H
#define HEAPLEDGER_CODE_CALL_TEXTS_H

#include "code/code.h"

/* Returns a string from g_malloc. */
typedef char *(*CallWriter)(const void *context, const Frame *frame, const SourceFrame *call);

typedef struct {
  char *text;
  uint64_t hash;
} CallText;

typedef struct CallTexts CallTexts;

CallTexts *call_texts_new(Code *code, CallWriter writer, const void *context);
void call_texts_free(CallTexts *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTexts, call_texts_free)

/* The frame's calls, innermost first, ended by one with no text. */
const CallText *call_texts_at(CallTexts *texts, FrameId frame);

/* A hash of the stack's texts, inlined or not, less the empty ones. It stands in for them: among a
 * million stacks, the odds that any two share one by chance are 1 in 30 million. */
uint64_t call_texts_hash(CallTexts *texts, StackId stack);

#endif
