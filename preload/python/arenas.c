#include "python/arenas.h"

#include "common/os/sys.h"

enum { REGION_BYTES = ARENA_REGION_UNITS / 8 };

ArenaRegion *arena_regions;

bool arenas_start(void) {
  if (!arena_regions) arena_regions = sys_map_anonymous(ARENA_REGIONS * sizeof *arena_regions);
  return arena_regions != NULL;
}

/* Interpreters with a GIL of their own map arenas at the same time. */
static _Atomic uint64_t *region_for(uintptr_t address) {
  ArenaRegion *region = &arena_regions[arena_region_number(address)];
  if (*region) return *region;
  _Atomic uint64_t *none = NULL, *bits = sys_map_anonymous(REGION_BYTES);
  if (bits && !atomic_compare_exchange_strong(region, &none, bits)) sys(munmap, bits, REGION_BYTES);
  return *region;
}

static bool mark(Span span, bool is_arena) {
  for (uintptr_t at = span.start; span_has(span, at); at = (at | (ARENA_UNIT_BYTES - 1)) + 1) {
    if (arenas_hold((const void *)at) == is_arena) continue;
    _Atomic uint64_t *bits = region_for(at);
    uint64_t unit = arena_unit_number(at);
    if (!bits) return false;
    bits[unit / ARENA_WORD_BITS] ^= UINT64_C(1) << unit % ARENA_WORD_BITS;
  }
  return true;
}

bool arenas_add(Span span) { return mark(span, true); }
void arenas_remove(Span span) { mark(span, false); }

void arenas_forget_all(void) {
  for (size_t i = 0; i < ARENA_REGIONS; i++)
    if (arena_regions[i]) sys_zero_pages((void *)arena_regions[i], REGION_BYTES);
}
