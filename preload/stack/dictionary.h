/* Which stacks a stream has written lately, by their 64-bit hashes. One that is not there takes
 * over a slot and is written again, so memory is bounded and the analyzer does the interning. */
#ifndef HEAPLEDGER_STACK_DICTIONARY_H
#define HEAPLEDGER_STACK_DICTIONARY_H

#include "common/format/packed.h"
#include "stack/walk.h"

/* Eight times as many would save a tenth of the bytes at most, and miss the CPU's caches. */
enum { DICTIONARY_SLOTS = 1 << 13 };

/* A hash picks an entry, which gets the next slot when it is first used. So a thread with few
 * stacks touches few pages. An entry also has a tag, of a few more bits of the hash and never 0.
 * That tells of most misses before the slot has come from memory. */
enum { ENTRY_TAG_BITS = 3, ENTRY_TAG_MASK = (1 << ENTRY_TAG_BITS) - 1 };

typedef struct {
  uint32_t used_slots;
  uint32_t last_depth;
  uint32_t last_frames[MAX_STACK_FRAMES + 1]; /* The stack written last, outermost first. */
  uint16_t entries[DICTIONARY_SLOTS];         /* The slot above the tag; or 0. */
  uint64_t hashes[DICTIONARY_SLOTS];          /* By slot. */
} Dictionary;

/* It must be all zeros. */
void dictionary_init(Dictionary *dictionary);

ALWAYS_INLINE uint32_t dictionary_tag(uint64_t hash) {
  return (uint32_t)(hash / DICTIONARY_SLOTS % (ENTRY_TAG_MASK + 1)) ?: 1;
}

/* Of a hash that it has. */
ALWAYS_INLINE uint32_t dictionary_slot(const Dictionary *dictionary, uint64_t hash) {
  return dictionary->entries[hash % DICTIONARY_SLOTS] >> ENTRY_TAG_BITS;
}

ALWAYS_INLINE bool dictionary_has(const Dictionary *dictionary, uint64_t hash) {
  return (dictionary->entries[hash % DICTIONARY_SLOTS] & ENTRY_TAG_MASK) == dictionary_tag(hash) &&
         dictionary->hashes[dictionary_slot(dictionary, hash)] == hash;
}

/* Writes the walker's stack into the slot of `hash`, and returns the end of the record. */
uint8_t *dictionary_define(Dictionary *dictionary, Walker *walker, Codec *codec, uint8_t *out,
                           uint64_t hash);
/* The same for other frames, which are given innermost first. */
uint8_t *dictionary_define_frames(Dictionary *dictionary, Codec *codec, uint8_t *out, uint64_t hash,
                                  const uint32_t *frames, uint32_t depth);

#endif
