#include "common/scan/malloc_settings.h"

#include "common/format/glibc.h"
#include "common/scan/output.h"

/* Offsets in struct malloc_par. */
enum { TRIM_THRESHOLD = 0, TOP_PAD = 8, MMAP_THRESHOLD = 16, ARENA_TEST = 24, ARENA_MAX = 32 };

/* Fields for huge pages have since been put before these. */
typedef struct {
  uint8_t fixed, break_base;
} Layout;

static const Layout layouts[] = {
    {72, 96},  /* From glibc 2.35 */
    {80, 104}, /* From 2.43 */
    {52, 72},
};

/* From the start of the main heap, which the tcache's fields follow. */
enum { TCACHE_BINS = 8, MOST_TCACHE_BINS = 256, MOST_ARENA_TEST = 1024 };

/* It is an int: the high half of its word, or else the low half with padding above it. */
static uint64_t fixed_flag(Peek *memory, uint64_t at, Layout layout) {
  unsigned within = layout.fixed % WORD_BYTES;
  return peek(memory, at + layout.fixed - within) >> within * 8;
}

/* Until the program sets one, the thresholds start equal and then rise together. */
static bool has_sound_thresholds(Peek *memory, uint64_t at, Layout layout) {
  uint64_t trim = peek(memory, at + TRIM_THRESHOLD);
  uint64_t mmap = peek(memory, at + MMAP_THRESHOLD);
  uint64_t fixed = fixed_flag(memory, at, layout);
  if (fixed) return fixed == 1;
  return mmap >= GLIBC_FIRST_THRESHOLD && (trim == mmap || trim == 2 * mmap);
}

static bool are_settings(Peek *memory, uint64_t at, Layout layout) {
  const Mapping *heap = mapping_at(memory->scan, peek(memory, at + layout.break_base));
  return heap && heap->flags & MAPPING_TARGET &&
         peek(memory, at + layout.break_base + TCACHE_BINS) - 1 < MOST_TCACHE_BINS &&
         peek(memory, at + ARENA_TEST) - 1 < MOST_ARENA_TEST &&
         has_sound_thresholds(memory, at, layout);
}

static void emit_settings(Peek *memory, uint64_t at, Layout layout) {
  scan_emit(memory->scan, SCAN_RECORD_MALLOC_SETTINGS,
            FIELDS(NUMBER(peek(memory, at + TRIM_THRESHOLD)), NUMBER(peek(memory, at + TOP_PAD)),
                   NUMBER(peek(memory, at + MMAP_THRESHOLD)),
                   NUMBER(fixed_flag(memory, at, layout)), NUMBER(peek(memory, at + ARENA_MAX)),
                   NUMBER(peek(memory, at + layout.break_base))));
}

void malloc_settings_emit(Peek *memory, const Mapping *data) {
  for (uint64_t at = data->start; at < data->end; at += WORD_BYTES)
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
      if (!are_settings(memory, at, layouts[i])) continue;
      emit_settings(memory, at, layouts[i]);
      return;
    }
}
