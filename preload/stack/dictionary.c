#include "stack/dictionary.h"

#include "os/memory.h"

/* The first few streams may use 512 kB each, and the others 64 kB. */
enum { FIRST_SLOTS = 1 << 9, LARGE_STREAMS = 6, SMALL_SLOTS = 1 << 13 };

bool dictionary_init(Dictionary *dictionary, uint32_t stream) {
  dictionary->mask = FIRST_SLOTS - 1;
  dictionary->max_mask = (stream <= LARGE_STREAMS ? STACK_SLOTS : SMALL_SLOTS) - 1;
  dictionary->hashes = memory_take((dictionary->max_mask + 1) * sizeof *dictionary->hashes);
  return dictionary->hashes != NULL;
}

/* Hashes stay where they are, like the reader's stacks. Those now in the wrong place just miss. */
static void count_miss(Dictionary *dictionary) {
  if (++dictionary->misses <= dictionary->mask / 2 || dictionary->mask == dictionary->max_mask)
    return;
  dictionary->mask = 2 * dictionary->mask + 1;
  dictionary->misses = 0;
}

uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint32_t slot) {
  const Word *word = walker->untouched;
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
  count_miss(dictionary);
  return out;
}
