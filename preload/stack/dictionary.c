#include "stack/dictionary.h"

#include <string.h>

/* A page that is read before it is written costs two faults, and the second interrupts every CPU
 * that runs the process. */
void dictionary_init(Dictionary *dictionary) {
  memset(dictionary->entries, 0, sizeof dictionary->entries);
}

/* Returns its slot. */
static uint32_t enter(Dictionary *dictionary, uint64_t hash) {
  uint16_t *entry = &dictionary->entries[hash % DICTIONARY_SLOTS];
  uint32_t slot = *entry ? dictionary_slot(dictionary, hash) : dictionary->used_slots++;
  *entry = (uint16_t)(slot << ENTRY_TAG_BITS | dictionary_tag(hash));
  dictionary->hashes[slot] = hash;
  return slot;
}

uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint64_t hash) {
  uint32_t slot = enter(dictionary, hash);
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
  walker->untouched = walker->innermost;
  return out;
}

uint8_t *dictionary_define_frames(Dictionary *dictionary, Codec *codec, uint8_t *out, uint64_t hash,
                                  const uint32_t *frames, uint32_t depth) {
  uint32_t kept = 0;
  while (kept < depth && kept < dictionary->last_depth &&
         dictionary->last_frames[kept] == frames[depth - 1 - kept])
    kept++;
  out = put_stack_define(codec, out, enter(dictionary, hash), kept, depth - kept);
  for (; kept < depth; kept++)
    out = put_frame(out, dictionary->last_frames[kept] = frames[depth - 1 - kept]);
  dictionary->last_depth = depth;
  return out;
}
