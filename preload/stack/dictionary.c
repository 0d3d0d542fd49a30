#include "stack/dictionary.h"

#include "common/arch/pages.h"

/* A page that is read before it is written costs two faults, and the second interrupts every CPU
 * that runs the process. A thread with more than a few stacks will soon use them all. A stack
 * that this wipes is only written again. */
static NOINLINE void touch_all_pages(Dictionary *dictionary) {
  for (size_t slot = 0; slot < DICTIONARY_SLOTS; slot += SMALLEST_PAGE_BYTES / sizeof(uint64_t))
    *(volatile uint64_t *)&dictionary->hashes[slot] = 0;
}

static void enter(Dictionary *dictionary, uint64_t hash, uint32_t depth) {
  enum { FEW_STACKS = 6 };
  if (unlikely(++dictionary->definitions == FEW_STACKS)) touch_all_pages(dictionary);
  dictionary->last_depth = depth;
  dictionary->hashes[dictionary_slot(hash)] = hash;
}

uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint64_t hash) {
  uint32_t slot = dictionary_slot(hash);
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

  enter(dictionary, hash, depth);
  walker->untouched = walker->innermost;
  return out;
}

uint8_t *dictionary_define_frames(Dictionary *dictionary, Codec *codec, uint8_t *out, uint64_t hash,
                                  const uint32_t *frames, uint32_t depth) {
  uint32_t kept = 0;
  while (kept < depth && kept < dictionary->last_depth &&
         dictionary->last_frames[kept] == frames[depth - 1 - kept])
    kept++;
  out = put_stack_define(codec, out, dictionary_slot(hash), kept, depth - kept);
  for (; kept < depth; kept++)
    out = put_frame(out, dictionary->last_frames[kept] = frames[depth - 1 - kept]);
  enter(dictionary, hash, depth);
  return out;
}
