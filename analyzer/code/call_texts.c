#include "code/call_texts.h"

#include "base/hash.h"
#include "base/vector.h"

struct CallTexts {
  Code *code;
  CallWriter writer;
  const void *context;
  Vector by_frame; /* CallText * */
};

CallTexts *call_texts_new(Code *code, CallWriter writer, const void *context) {
  CallTexts *texts = g_new(CallTexts, 1);
  *texts = (CallTexts){.code = code, .writer = writer, .context = context};
  return texts;
}

void call_texts_free(CallTexts *texts) {
  for (size_t frame = 0; frame < texts->by_frame.capacity; frame++) {
    CallText *calls = *VECTOR_AT(&texts->by_frame, CallText *, frame);
    for (CallText *call = calls; call && call->text; call++) g_free(call->text);
    g_free(calls);
  }
  vector_clear(&texts->by_frame);
  g_free(texts);
}

static CallText *texts_of_frame(CallTexts *texts, FrameId frame) {
  const SourceFrames *source = code_source(texts->code, frame);
  CallText *calls = g_new0(CallText, source->count + 1);
  for (size_t i = 0; i < source->count; i++) {
    calls[i].text =
        texts->writer(texts->context, code_frame(texts->code, frame), &source->frames[i]);
    calls[i].hash = hash_text(0, calls[i].text);
  }
  return calls;
}

const CallText *call_texts_at(CallTexts *texts, FrameId frame) {
  CallText **calls = VECTOR_AT(&texts->by_frame, CallText *, frame);
  if (!*calls) *calls = texts_of_frame(texts, frame);
  return *calls;
}

uint64_t call_texts_hash(CallTexts *texts, StackId stack) {
  uint64_t hash = 0;
  FOR_EACH_FRAME(frame, texts->code->stacks, stack)
    for (const CallText *call = call_texts_at(texts, frame); call->text; call++)
      if (call->hash) hash = hash_step(hash, call->hash);
  return hash;
}
