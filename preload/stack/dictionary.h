/* Which stacks a stream has written lately, by their 64-bit hashes. One that is not there takes
 * over a slot and is written again, so memory is bounded and the analyzer does the interning. */
#ifndef HEAPLEDGER_STACK_DICTIONARY_H
#define HEAPLEDGER_STACK_DICTIONARY_H

#include "common/format/packed.h"
#include "stack/walk.h"

/* Eight times as many would save a tenth of the bytes at most, and miss the CPU's caches. */
enum { DICTIONARY_SLOTS = 1 << 13 };

/* All zeros at first. */
typedef struct {
  uint32_t last_depth;
  uint32_t last_frames[MAX_STACK_FRAMES + 1]; /* The stack written last, outermost first. */
  uint64_t hashes[DICTIONARY_SLOTS];
} Dictionary;

/* Writes the walker's stack into `slot`, and returns the end of the record. */
uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint32_t slot);

/* The slot of the walker's stack. If it had none, it is defined at `*out`, which moves on. */
ALWAYS_INLINE uint32_t dictionary_slot(Dictionary *dictionary, Walker *walker, Codec *codec,
                                       uint8_t **out) {
  uint64_t hash = walker->innermost->hash;
  uint32_t slot = hash % DICTIONARY_SLOTS;
  if (unlikely(dictionary->hashes[slot] != hash))
    *out = dictionary_define(dictionary, walker, codec, *out, slot);
  return slot;
}

#endif
