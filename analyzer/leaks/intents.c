#include "leaks/intents.h"

#include "base/number_map.h"

/* A block that is younger than the call only has the address of the one that was meant. */
static void add_named_blocks(GArray *places, const ProcessState *state, const ProcessState *caller,
                             const BlockIndex *index) {
  g_autoptr(GArray) calls = number_map_entries(caller->ignored);
  for (guint i = 0; i < calls->len; i++) {
    NumberEntry call = g_array_index(calls, NumberEntry, i);
    uint32_t place = block_index_find(index, call.address);
    if (place == NO_BLOCK) continue;
    const Block *block = block_index_at(index, place);
    if (live_is_inherited(state->live, block) ||
        (caller == state && block->event < (uint64_t)call.number))
      g_array_append_val(places, place);
  }
}

GArray *intents_ignored_blocks(const ProcessState *state, const BlockIndex *index) {
  GArray *places = g_array_new(false, false, sizeof(uint32_t));
  for (uint32_t place = 0; state->figures.traits & DISABLES_CHECKS && place < index->count; place++)
    if (block_index_at(index, place)->flags & BLOCK_IGNORED) g_array_append_val(places, place);
  for (const ProcessState *caller = state; caller; caller = caller->parent)
    add_named_blocks(places, state, caller, index);
  return places;
}

GArray *intents_root_regions(const ProcessState *state) {
  GArray *ranges = g_array_new(false, false, sizeof(AddressRange));
  g_autoptr(GArray) regions = number_map_entries(state->root_regions);
  uint64_t covered = 0;
  for (guint i = 0; i < regions->len; i++) {
    NumberEntry region = g_array_index(regions, NumberEntry, i);
    AddressRange range = {MAX(region.address, covered), region.address + (uint64_t)region.number};
    if (range.start >= range.end) continue;
    g_array_append_val(ranges, range);
    covered = range.end;
  }
  return ranges;
}
