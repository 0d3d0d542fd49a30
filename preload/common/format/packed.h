/* The packed records of an event stream, with both halves of their codec. See docs/format.md.
 *
 * Lengths sit in the tag, so a number is moved as one whole word and no branch depends on it.
 * Both sides therefore need PACKED_SLACK accessible bytes after the last record. */
#ifndef HEAPLEDGER_FORMAT_PACKED_H
#define HEAPLEDGER_FORMAT_PACKED_H

#include "common/format/records.h"

#include <stdbool.h>

enum {
  TAG_STACK_DEFINE = 0x01, /* u16 slot, u16 frames kept, u16 frames added, the added frames */
  TAG_STACK_SELECT = 0x02, /* u16 slot */
  TAG_TIME = 0x03,         /* varint: ns since the stream's last time, at first since boot */
  TAG_FREE_STACK = 0x04,   /* The current stack belongs to the next free of any kind. */
  TAG_KEY = 0x05,          /* varint: the rise of the order key */
  TAG_OBJECT = 0x06,       /* The allocation that follows at once is of pymalloc's. */
  TAG_FREE = 0x08,         /* | address code */
  TAG_SHORT_KEY = 0x40,    /* | the rise of the order key */
  TAG_ALLOCATE = 0x80,     /* | stack follows << 6 | size code << 3 | address code */
};

enum {
  CODE_MASK = 7,
  ADDRESS_RECENT = 0, /* Codes 1 to 6 are that many bytes of signed distance, in granules. */
  ADDRESS_WHOLE = 7,
  GRANULE_SHIFT = 4,
  SIZE_SHIFT = 3,
  SIZE_REPEATED = 0, /* Codes 1 to 6 are that many bytes. */
  SIZE_WHOLE = 7,
  STACK_FOLLOWS = 0x40,
  SHORT_KEY_LIMIT = 0x40,
  RECENT_ADDRESSES = 256,
  STACK_SLOTS = 1 << 16,
  PACKED_SLACK = 32, /* Also more than any packed record but a stack's definition. */
};

/* What the writer and the reader of one stream both remember. It starts as zeros. */
typedef struct {
  uint64_t last_allocated, last_freed;
  uint64_t last_size;
  uint32_t slot; /* Of the current stack. */
  uint64_t recent[RECENT_ADDRESSES];
} Codec;

static inline uint64_t load_word(const uint8_t *in) {
  uint64_t word;
  __builtin_memcpy(&word, in, sizeof word);
  return word;
}

static inline uint8_t *put_bytes(uint8_t *out, uint64_t word, uint64_t bytes) {
  __builtin_memcpy(out, &word, sizeof word);
  return out + bytes;
}

static inline uint64_t get_bytes(const uint8_t **in, unsigned bytes) {
  static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                   0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                   UINT64_MAX};
  uint64_t word = load_word(*in) & masks[bytes];
  *in += bytes;
  return word;
}

/* `yes` or `no`, without a branch that real programs' addresses would make unpredictable. */
static inline uint64_t choose(bool condition, uint64_t yes, uint64_t no) {
  return no ^ ((yes ^ no) & -(uint64_t)condition);
}

static inline unsigned recent_index(uint64_t address) {
  return (uint32_t)((address >> GRANULE_SHIFT) * 0x9e3779b1U) >> 24;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* Lengths and codes are whole words here. gcc spills a narrower one as it is and reloads a word for
 * choose(), and the CPU cannot forward that store. */

static inline uint64_t top_bit(uint64_t word) { return (uint64_t)(63 ^ __builtin_clzll(word)); }

/* Writes an address after the tag at `tag`, which gets `bits` and the address code. */
static inline uint8_t *put_address(Codec *codec, uint64_t *last, uint8_t *tag, uint64_t bits,
                                   uint64_t address) {
  const uint64_t codable = ((UINT64_C(1) << 8 * (ADDRESS_WHOLE - 1)) - 1) << GRANULE_SHIFT;
  uint64_t index = recent_index(address);
  uint64_t is_new = -(uint64_t)(codec->recent[index] != address);
  uint64_t distance = address - *last;
  codec->recent[index] = address;
  *last = address;

  uint64_t edges = distance ^ distance << 1; /* Its top bit is where the sign must be kept. */
  if (__builtin_expect((edges & is_new & ~codable) != 0, 0)) {
    *tag = (uint8_t)(bits | ADDRESS_WHOLE);
    return put_bytes(tag + 1, address, sizeof address);
  }
  uint64_t bytes = (top_bit((edges & is_new) | 1 << GRANULE_SHIFT) + 8 - GRANULE_SHIFT) / 8;
  *tag = (uint8_t)(bits | (bytes & is_new));
  return put_bytes(tag + 1, index ^ ((index ^ distance >> GRANULE_SHIFT) & is_new), bytes);
}

static inline uint8_t *put_free(Codec *codec, uint8_t *out, uint64_t address) {
  return put_address(codec, &codec->last_freed, out, TAG_FREE, address);
}

static inline uint8_t *put_allocate(Codec *codec, uint8_t *out, uint64_t address, uint64_t size,
                                    uint32_t slot) {
  uint8_t *tag = out;
  out = put_address(codec, &codec->last_allocated, tag, TAG_ALLOCATE, address);

  uint64_t size_code = choose(size != codec->last_size, top_bit(size | 1) / 8 + 1, SIZE_REPEATED);
  codec->last_size = size;
  out = put_bytes(out, size, size_code);
  if (__builtin_expect(size_code >= SIZE_WHOLE, 0)) {
    out += sizeof size - size_code;
    size_code = SIZE_WHOLE;
  }

  uint64_t stack_follows = slot != codec->slot;
  codec->slot = slot;
  *tag |= (uint8_t)(stack_follows * STACK_FOLLOWS + (size_code << SIZE_SHIFT));
  return put_bytes(out, slot, stack_follows * 2);
}

static inline uint8_t *put_key(uint8_t *out, uint64_t rise) {
  if (rise >= SHORT_KEY_LIMIT) {
    *out = TAG_KEY;
    return put_varint(out + 1, rise);
  }
  *out = (uint8_t)(TAG_SHORT_KEY | rise);
  return out + 1;
}

static inline uint8_t *put_time(uint8_t *out, uint64_t elapsed) {
  *out = TAG_TIME;
  return put_varint(out + 1, elapsed);
}

static inline uint8_t *put_stack_select(Codec *codec, uint8_t *out, uint32_t slot) {
  codec->slot = slot;
  return put_bytes(out, TAG_STACK_SELECT | slot << 8, 3);
}

/* Starts a stack: the `kept` outermost frames of the one defined last, then `added` calls of
 * put_frame(), outermost first. It becomes the current stack, and replaces what `slot` held. */
static inline uint8_t *put_stack_define(Codec *codec, uint8_t *out, uint32_t slot, uint64_t kept,
                                        uint64_t added) {
  codec->slot = slot;
  return put_bytes(out, TAG_STACK_DEFINE | slot << 8 | kept << 24 | added << 40, 7);
}

/* A frame's number, doubled, in two bytes; or doubled plus one, in four. */
static inline uint8_t *put_frame(uint8_t *out, uint32_t frame) {
  bool wide = frame >= 0x8000;
  return put_bytes(out, frame << 1 | wide, 2 + 2 * wide);
}

/* ---- Reading: `in` points past the tag. The caller then checks that it is still in bounds. --- */

static inline uint64_t get_address(Codec *codec, uint64_t *last, unsigned tag, const uint8_t **in) {
  unsigned code = tag & CODE_MASK;
  uint64_t word = load_word(*in);
  uint64_t address = word;
  if (__builtin_expect(code != ADDRESS_WHOLE, 1)) {
    unsigned unused_bits = (64 - 8 * code) & 63;
    uint64_t granules = (uint64_t)((int64_t)(word << unused_bits) >> unused_bits);
    address = choose(code == ADDRESS_RECENT, codec->recent[word & 0xff],
                     *last + (granules << GRANULE_SHIFT));
  }
  *in += code + (code == ADDRESS_RECENT || code == ADDRESS_WHOLE);
  codec->recent[recent_index(address)] = address;
  return *last = address;
}

static inline uint64_t get_free(Codec *codec, unsigned tag, const uint8_t **in) {
  return get_address(codec, &codec->last_freed, tag, in);
}

/* Returns the address, and leaves the size in `last_size` and the stack in `slot`. */
static inline uint64_t get_allocate(Codec *codec, unsigned tag, const uint8_t **in) {
  uint64_t address = get_address(codec, &codec->last_allocated, tag, in);
  unsigned size_code = (tag >> SIZE_SHIFT) & CODE_MASK;
  uint64_t size = get_bytes(in, size_code + (size_code == SIZE_WHOLE));
  codec->last_size = choose(size_code == SIZE_REPEATED, codec->last_size, size);
  bool stack_follows = tag & STACK_FOLLOWS;
  codec->slot = (uint32_t)choose(stack_follows, get_bytes(in, stack_follows * 2), codec->slot);
  return address;
}

static inline uint32_t get_frame(const uint8_t **in) {
  return (uint32_t)get_bytes(in, 2 + 2 * (**in & 1)) >> 1;
}

#endif
