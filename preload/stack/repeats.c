#include "stack/repeats.h"

enum { HEAD_WORDS = (sizeof(CopiedStack) - 1) / sizeof(CopiedWord) + 1, MAX_COPIED_WORDS = 128 };

/* When the room runs out, all copies go. */
static CopiedStack *take_words(Repeats *repeats, size_t count) {
  if (repeats->used_words + count > REPEAT_WORDS) {
    for (size_t i = 0; i < COUNT_OF(repeats->sites); i++) repeats->sites[i].copy = NULL;
    repeats->used_words = 0;
  }
  repeats->used_words += count;
  return (CopiedStack *)&repeats->words[repeats->used_words - count];
}

void repeats_copy(Repeats *repeats, RepeatSite *site, const Walker *walker, Caller caller,
                  uint32_t number) {
  const KeptWord *word = walker->innermost;
  size_t outer = (size_t)(word - walker_outermost(walker));
  if (outer > MAX_COPIED_WORDS || word->slot != caller_sp(caller) - 1 ||
      word->value != caller_address(caller))
    return;
  CopiedStack *copy = take_words(repeats, HEAD_WORDS + outer + 1);
  site->copy = copy;
  site->streak = 0;
  copy->hash = word->hash;
  copy->number = number;
  copy->wanted_bp = word->wanted_bp;
  copy->last = copy->outer + outer;
  copy->unloads = walker->unloads;
  copy->first = (CopiedWord){word->slot, word->value};
  /* The walker's sentinel comes last. */
  for (size_t i = 0; i <= outer; i++) {
    word--;
    copy->outer[i] = (CopiedWord){word->slot, word->value};
  }
}
