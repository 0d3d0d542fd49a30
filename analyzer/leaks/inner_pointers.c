#include "leaks/inner_pointers.h"

#include "common/format/glibc.h"

#include <string.h>

enum {
  WORD_BYTES = sizeof(uint64_t),
  LARGEST_COOKIE_BYTES = 64, /* It is as large as the elements' alignment. */
  FEWEST_BUCKETS = 4,
  TELLING_BUCKETS = 128, /* From here on, a table's measurements are no coincidence. */
  TABLE_FRAMES = 8,
};

/* What is known of a stack: a uint8_t in `makers`. */
enum { ARRAY_ASKED = 1, MAKES_ARRAYS = 2, TABLE_ASKED = 4, MAKES_TABLES = 8 };

static bool is_in_hashbrown(Code *code, StackId stack) {
  unsigned depth = 0;
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const char *function = frame_function(code_frame(code, id)) ?: "";
    if (strstr(function, "hashbrown::")) return true;
    bool may_be_rusts = strstr(function, "::") && !strchr(function, '(');
    const SourceFrames *calls = may_be_rusts && !depth ? code_source(code, id) : NULL;
    for (size_t i = 0; calls && i < calls->count; i++)
      if (strstr(calls->frames[i].function ?: "", "hashbrown::")) return true;
    if (++depth == TABLE_FRAMES) break;
  }
  return false;
}

static bool is_made_by(InnerPointers *inner, const Block *block, uint8_t asked) {
  Analysis *analysis = inner->state->analysis;
  StackId stack = state_bin(inner->state, block)->stack;
  uint8_t *known = VECTOR_AT(&inner->makers, uint8_t, stack), answer = (uint8_t)(asked << 1);
  if (!(*known & asked) &&
      (asked == ARRAY_ASKED ? types_is_array_new(analysis->types, analysis->code, stack)
                            : is_in_hashbrown(analysis->code, stack)))
    *known |= answer;
  *known |= asked;
  return *known & answer;
}

static bool is_power_of_two(uint64_t number) { return !(number & (number - 1)); }

static bool is_behind_cookie(InnerPointers *inner, const Block *block, uint64_t offset) {
  return offset <= LARGEST_COOKIE_BYTES && is_power_of_two(offset) &&
         is_made_by(inner, block, ARRAY_ASKED);
}

static bool is_at_base_class(const Class *class, uint64_t offset) {
  for (guint i = 0; class && i < class->vtable->bases->len; i++)
    if (g_array_index(class->vtable->bases, uint64_t, i) == offset) return true;
  return false;
}

/* Rust's HashMap has its elements first, then a control byte for each of a power of two of
 * buckets, and a group of 8 or 16 more. */
static bool is_at_control_bytes(InnerPointers *inner, const Block *block, uint64_t offset) {
  uint64_t rest = block->size - offset;
  if (rest < FEWEST_BUCKETS + WORD_BYTES) return false;
  uint64_t buckets = UINT64_C(1) << (g_bit_storage(rest - WORD_BYTES) - 1);
  uint64_t slack = block_was_found(block) ? MAX(buckets / 2, 2 * GLIBC_SMALLEST_CHUNK) : 0;
  if (buckets >= TELLING_BUCKETS && rest - buckets <= 2 * WORD_BYTES + slack &&
      offset % buckets == 0)
    return true;
  return (is_power_of_two(rest - WORD_BYTES) ||
          (rest > 2 * WORD_BYTES && is_power_of_two(rest - 2 * WORD_BYTES))) &&
         is_made_by(inner, block, TABLE_ASKED);
}

bool has_known_form(InnerPointers *inner, uint32_t block, uint64_t offset) {
  const Block *whole = block_index_at(inner->index, block);
  return offset % WORD_BYTES == 0 && offset < whole->size &&
         (is_at_base_class(class_of(inner->classes, block), offset) ||
          is_at_control_bytes(inner, whole, offset) || is_behind_cookie(inner, whole, offset));
}
