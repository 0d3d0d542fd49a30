#include "code/frame_labels.h"

#include "base/hash.h"
#include "base/vector.h"

struct FrameLabels {
  Code *code;
  Labeller labeller;
  const void *context;
  Vector by_frame; /* CallLabel * */
};

FrameLabels *frame_labels_new(Code *code, Labeller labeller, const void *context) {
  FrameLabels *labels = g_new(FrameLabels, 1);
  *labels = (FrameLabels){.code = code, .labeller = labeller, .context = context};
  return labels;
}

void frame_labels_free(FrameLabels *labels) {
  for (size_t frame = 0; frame < labels->by_frame.capacity; frame++) {
    CallLabel *calls = *VECTOR_AT(&labels->by_frame, CallLabel *, frame);
    for (CallLabel *call = calls; call && call->text; call++) g_free(call->text);
    g_free(calls);
  }
  vector_clear(&labels->by_frame);
  g_free(labels);
}

static uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  for (; *text; text++) hash = hash_step(hash, (uint8_t)*text);
  return hash;
}

static CallLabel *label_frame(FrameLabels *labels, FrameId frame) {
  const SourceFrames *source = code_source(labels->code, frame);
  CallLabel *calls = g_new0(CallLabel, source->count + 1);
  for (size_t i = 0; i < source->count; i++) {
    calls[i].text =
        labels->labeller(labels->context, code_frame(labels->code, frame), &source->frames[i]);
    calls[i].hash = hash_text(calls[i].text);
  }
  return calls;
}

const CallLabel *frame_labels_at(FrameLabels *labels, FrameId frame) {
  CallLabel **calls = VECTOR_AT(&labels->by_frame, CallLabel *, frame);
  if (!*calls) *calls = label_frame(labels, frame);
  return *calls;
}

uint64_t frame_labels_hash(FrameLabels *labels, StackId stack) {
  uint64_t hash = 0;
  FOR_EACH_FRAME(frame, labels->code->stacks, stack)
    for (const CallLabel *call = frame_labels_at(labels, frame); call->text; call++)
      if (call->hash) hash = hash_step(hash, call->hash);
  return hash;
}
