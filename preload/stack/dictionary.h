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
  uint64_t definitions;
  uint32_t last_depth;
  uint32_t last_frames[MAX_STACK_FRAMES + 1]; /* The stack written last, outermost first. */
  uint64_t hashes[DICTIONARY_SLOTS];
} Dictionary;

ALWAYS_INLINE uint32_t dictionary_slot(uint64_t hash) { return hash % DICTIONARY_SLOTS; }

ALWAYS_INLINE bool dictionary_has(const Dictionary *dictionary, uint64_t hash) {
  return dictionary->hashes[dictionary_slot(hash)] == hash;
}

/* Writes the walker's stack into the slot of `hash`, and returns the end of the record. */
uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint64_t hash);
/* The same for other frames, which are given innermost first. */
uint8_t *dictionary_define_frames(Dictionary *dictionary, Codec *codec, uint8_t *out, uint64_t hash,
                                  const uint32_t *frames, uint32_t depth);

#endif
