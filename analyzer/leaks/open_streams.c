#include "leaks/open_streams.h"

#include "base/number_map.h"

static StackId stack_at(const ProcessState *state, const BlockIndex *index, uint32_t place) {
  return state_bin(state, block_index_at(index, place))->stack;
}

OpenStreams open_streams_find(const ProcessState *state, const ScanLayout *layout,
                              const BlockIndex *index) {
  OpenStreams streams = {.spared = g_array_new(false, false, sizeof(uint32_t))};
  if (!layout->streams->len) return streams;
  streams.bits = g_malloc0(index->count / CHAR_BIT + 1);
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(uint32_t));
  g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < layout->streams->len; i++) {
    uint32_t place = block_index_find(index, g_array_index(layout->streams, uint64_t, i));
    if (place == NO_BLOCK || is_open_stream(&streams, place)) continue;
    streams.bits[place / CHAR_BIT] |= 1 << place % CHAR_BIT;
    g_array_append_val(places, place);
    StackId stack = stack_at(state, index, place);
    number_map_set(by_stack, stack, number_map_get(by_stack, stack) + 1);
  }
  for (guint i = 0; i < places->len; i++) {
    uint32_t place = g_array_index(places, uint32_t, i);
    if (number_map_get(by_stack, stack_at(state, index, place)) <= MOST_STREAMS_LEFT_TO_EXIT)
      g_array_append_val(streams.spared, place);
  }
  return streams;
}

void open_streams_clear(OpenStreams *streams) {
  g_free(streams->bits);
  g_array_unref(streams->spared);
}
