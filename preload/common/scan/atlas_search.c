#include "common/scan/atlas.h"

Area atlas_area_at(const Scanner *scan, uint64_t address) {
  const Atlas *atlas = &scan->atlas;
  size_t place = first_above(atlas->areas, atlas->area_count, sizeof(Area), address);
  AddressRange gap = {place ? atlas->areas[place - 1].range.end : 0,
                      place < atlas->area_count ? atlas->areas[place].range.start : UINT64_MAX};
  if (address >= gap.end) return atlas->areas[place];
  if (atlas->complete) return (Area){gap, .kind = AREA_EMPTY};
  place = first_above(scan->targets, scan->target_count, sizeof(AddressRange), address);
  AddressRange target = place < scan->target_count ? scan->targets[place] : (AddressRange){0};
  if (!address_in(target, address)) return (Area){{address, address + 1}, .kind = AREA_EMPTY};
  return (Area){{larger(gap.start, target.start), smaller(gap.end, target.end)},
                .kind = AREA_UNKNOWN};
}

const HeapChunk *atlas_large_chunk_from(const Atlas *atlas, uint64_t address) {
  return atlas->large + first_above(atlas->large, atlas->large_count, sizeof(HeapChunk), address);
}

static uint64_t address_of_bit(const Area *heap, const uint64_t *word, int bit) {
  return heap->range.start +
         ((uint64_t)(word - heap->starts) * BITS_PER_WORD + (uint64_t)bit) * GLIBC_ALIGNMENT;
}

/* A heap has a bit at each end, so no search leaves it. */
uint64_t area_next_block(const Area *heap, uint64_t address) {
  uint64_t bit = (address - heap->range.start) / GLIBC_ALIGNMENT;
  const uint64_t *high = heap->starts + bit / BITS_PER_WORD;
  uint64_t above = *high & ~UINT64_C(1) << bit % BITS_PER_WORD;
  while (!above) above = *++high;
  return address_of_bit(heap, high, __builtin_ctzll(above));
}

static AddressRange small_chunk_at(const Area *heap, uint64_t address) {
  uint64_t bit = (address - heap->range.start) / GLIBC_ALIGNMENT;
  const uint64_t *low = heap->starts + bit / BITS_PER_WORD;
  uint64_t below = *low & ~(~UINT64_C(1) << bit % BITS_PER_WORD);
  while (!below) below = *--low;
  return (AddressRange){address_of_bit(heap, low, BITS_PER_WORD - 1 - __builtin_clzll(below)),
                        area_next_block(heap, address)};
}

bool atlas_note_unused(const Scanner *scan, uint64_t block) {
  Area heap = atlas_area_at(scan, block);
  if (!heap.unused || !area_has_block_by(&heap, block) || area_is_unused(&heap, block))
    return false;
  area_set_bit(&heap, heap.unused, block);
  return true;
}

HeapChunk atlas_chunk_at(const Atlas *atlas, const Area *heap, uint64_t address) {
  uint32_t number = *area_cell(heap, address);
  for (; number && number <= atlas->large_count; number++) {
    const HeapChunk *chunk = &atlas->large[number - 1];
    if (address < chunk->range.start) break;
    if (address < chunk->range.end) return *chunk;
  }
  return (HeapChunk){small_chunk_at(heap, address), false};
}
