#include "resident/page_map.h"

#include "resident/heap_shape.h"

/* A strip ends at a hole of over this share of the heap's resident bytes. */
enum { HOLE_SHARE = 8 };

static PageStrip *last_strip(const PageMap *map) {
  return &g_array_index(map->strips, PageStrip, map->strips->len - 1);
}

static void add_strips(PageMap *map, const GArray *resident, const Segment *segment,
                       uint64_t widest_hole) {
  guint first = map->strips->len;
  for (guint i = ranges_first_above(resident, segment->range.start); i < resident->len; i++) {
    AddressRange run = range_overlap(g_array_index(resident, AddressRange, i), segment->range);
    if (run.start == run.end) return;
    if (map->strips->len > first && run.start - last_strip(map)->end <= widest_hole)
      last_strip(map)->end = run.end;
    else
      g_array_append_val(map->strips, ((PageStrip){run.start, run.end, .arena = segment->arena}));
  }
}

static void add_cells(PageMap *map) {
  uint64_t span = 0;
  for (guint i = 0; i < map->strips->len; i++)
    span += g_array_index(map->strips, PageStrip, i).end -
            g_array_index(map->strips, PageStrip, i).start;
  while (span / map->cell_bytes > PAGE_MAP_CELLS) map->cell_bytes *= 2;
  for (guint i = 0; i < map->strips->len; i++) {
    PageStrip *strip = &g_array_index(map->strips, PageStrip, i);
    strip->first_cell = map->cells->len;
    strip->cell_count = (uint32_t)((strip->end - strip->start - 1) / map->cell_bytes + 1);
    g_array_set_size(map->cells, strip->first_cell + strip->cell_count);
  }
}

PageMap page_map_over(const GArray *segments, const GArray *resident, uint64_t page) {
  PageMap map = {.cell_bytes = page,
                 .strips = g_array_new(FALSE, FALSE, sizeof(PageStrip)),
                 .cells = g_array_new(FALSE, TRUE, sizeof(PageCell))};
  uint64_t bytes = 0;
  for (guint i = 0; i < segments->len; i++)
    bytes += range_set_bytes_in(resident, g_array_index(segments, Segment, i).range);
  for (guint i = 0; i < segments->len; i++)
    add_strips(&map, resident, &g_array_index(segments, Segment, i), bytes / HOLE_SHARE);
  add_cells(&map);
  return map;
}

void page_map_paint(PageMap *map, uint64_t start, uint64_t end, Fill fill) {
  const PageStrip *strip = map->recent;
  if (!strip || start < strip->start || start >= strip->end)
    strip = map->recent = ranges_find(map->strips, start, NULL);
  if (!strip) return;
  unsigned shift = (unsigned)__builtin_ctzll(map->cell_bytes);
  uint64_t stop = MIN(end, strip->end) - strip->start;
  for (uint64_t offset = start - strip->start, next; offset < stop; offset = next) {
    next = MIN(stop, (offset | (map->cell_bytes - 1)) + 1);
    g_array_index(map->cells, PageCell, strip->first_cell + (offset >> shift)).bytes[fill] +=
        next - offset;
  }
}

void page_map_clear(PageMap *map) {
  g_array_unref(map->strips);
  g_array_unref(map->cells);
}
