#include "stack/repeats.h"

enum { HEAD_WORDS = (sizeof(CopiedStack) - 1) / sizeof(CopiedWord) + 1, MAX_COPIED_WORDS = 128 };

/* Returns the place of `count` words. The first word is left out, so that place 0 is never valid.
 */
static uint64_t take_words(Repeats *repeats, const Walker *walker, size_t count) {
  if (repeats->walker_life != walker->life ||
      repeats->end + count > repeats->start + REPEAT_WORDS) {
    repeats->walker_life = walker->life;
    repeats->start = repeats->end++;
  }
  repeats->end += count;
  return repeats->end - count;
}

void repeats_copy(Repeats *repeats, RepeatSite *site, const Walker *walker, Caller caller) {
  const KeptWord *word = walker->innermost;
  size_t outer = (size_t)(word - walker_outermost(walker));
  if (outer > MAX_COPIED_WORDS || word->slot != caller_sp(caller) - 1 ||
      word->value != caller_address(caller))
    return;
  site->place = take_words(repeats, walker, HEAD_WORDS + outer + 1);
  site->streak = 0;
  CopiedStack *copy = (CopiedStack *)&repeats->words[site->place - repeats->start];
  copy->hash = word->hash;
  copy->wanted_bp = word->wanted_bp;
  copy->count = outer;
  copy->first = (CopiedWord){word->slot, word->value};
  /* The walker's sentinel comes last. */
  for (size_t i = 0; i <= outer; i++) {
    word--;
    copy->outer[i] = (CopiedWord){word->slot, word->value};
  }
}
