/* Which stacks a stream has written lately, by their 64-bit hashes. One that is not there takes
 * over a slot and is written again, so memory is bounded and the analyzer does the interning. */
#ifndef HEAPLEDGER_STACK_DICTIONARY_H
#define HEAPLEDGER_STACK_DICTIONARY_H

#include "format/packed.h"
#include "stack/walk.h"

typedef struct {
  uint64_t *hashes;
  uint32_t mask, max_mask; /* It grows with use, so that a small program touches few pages. */
  uint32_t misses;         /* Since it last grew. */
  uint32_t last_depth;
  uint32_t last_frames[MAX_STACK_FRAMES + 1]; /* The stack written last, outermost first. */
} Dictionary;

/* Returns false if there is no memory for it. */
bool dictionary_init(Dictionary *dictionary, uint32_t stream);

/* Writes the walker's stack into `slot`, and returns the end of the record. */
uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint32_t slot);

/* The slot of the walker's stack. If it had none, it is defined at `*out`, which moves on. */
ALWAYS_INLINE uint32_t dictionary_slot(Dictionary *dictionary, Walker *walker, Codec *codec,
                                       uint8_t **out) {
  uint64_t hash = walker->innermost->hash;
  uint32_t slot = (uint32_t)hash & dictionary->mask;
  if (unlikely(dictionary->hashes[slot] != hash))
    *out = dictionary_define(dictionary, walker, codec, *out, slot);
  return slot;
}

#endif
