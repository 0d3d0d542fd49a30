#include "stack/dictionary.h"

uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint32_t slot) {
  const KeptWord *word = walker->untouched;
  uint32_t kept = word->depth;
  for (word++; word <= walker->innermost; word++) {
    if (word->frame == NOT_A_FRAME) continue;
    if (kept == dictionary->last_depth || dictionary->last_frames[kept] != word->frame) break;
    kept++;
  }

  uint32_t depth = walker->innermost->depth;
  out = put_stack_define(codec, out, slot, kept, depth - kept);
  for (; word <= walker->innermost; word++) {
    if (word->frame == NOT_A_FRAME) continue;
    dictionary->last_frames[word->depth - 1] = word->frame;
    out = put_frame(out, word->frame);
  }

  dictionary->last_depth = depth;
  dictionary->hashes[slot] = walker->innermost->hash;
  walker->untouched = walker->innermost;
  return out;
}
