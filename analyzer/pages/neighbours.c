#include "pages/neighbours.h"

Neighbours *neighbours_new(void) {
  Neighbours *neighbours = g_new(Neighbours, 1);
  zone_table_init(&neighbours->zones);
  return neighbours;
}

void neighbours_free(Neighbours *neighbours) {
  if (!neighbours) return;
  zone_table_clear(&neighbours->zones);
  g_free(neighbours);
}

static NeighbourZone *add_zone(Neighbours *neighbours, uint64_t address) {
  NeighbourZone *zone = g_new0(NeighbourZone, 1);
  zone->base = zone_base(address);
  zone_table_add(&neighbours->zones, zone);
  return zone;
}

void neighbours_add_in_parts(Neighbours *neighbours, const Block *block, StackId stack,
                             uint64_t freed_at) {
  uint64_t end = block->address + block->size;
  for (uint64_t address = block->address, bytes; address < end; address += bytes) {
    bytes = MIN(end - address, NEIGHBOURHOOD_BYTES - address % NEIGHBOURHOOD_BYTES);
    NeighbourZone *zone =
        zone_table_find(&neighbours->zones, address) ?: add_zone(neighbours, address);
    neighbourhood_add(neighbourhood_in(zone, address), block, stack, bytes, freed_at);
  }
}

const Neighbourhood *neighbours_at(Neighbours *neighbours, uint64_t address) {
  NeighbourZone *zone = zone_table_find(&neighbours->zones, address);
  return zone && neighbourhood_in(zone, address)->bytes > 0 ? neighbourhood_in(zone, address)
                                                            : NULL;
}

static DEFINE_SHAPE(neighbourhood_shape, Neighbourhood, 40, SAVED(vote.stack), SAVED(vote.lead),
                    SAVED(bytes), SAVED(lifetime_byte_ns), SAVED(large));

static bool is_used(const Neighbourhood *neighbourhood) {
  return neighbourhood->bytes != 0 || neighbourhood->vote.stack || neighbourhood->vote.lead;
}

static void archive_zone(void *self, Archive *archive) {
  NeighbourZone *zone = self;
  ARCHIVE(archive, zone->base);
  /* A small heap uses only a few. */
  uint32_t first = 0, end = G_N_ELEMENTS(zone->neighbourhoods);
  while (first < end && !is_used(&zone->neighbourhoods[first])) first++;
  while (first < end && !is_used(&zone->neighbourhoods[end - 1])) end--;
  ARCHIVE(archive, first);
  ARCHIVE(archive, end);
  if (archive_require(archive, first <= end && end <= G_N_ELEMENTS(zone->neighbourhoods)))
    archive_shaped_rows(archive, zone->neighbourhoods + first, end - first, neighbourhood_shape());
}

void neighbours_archive(Neighbours *neighbours, uint32_t stack_count, Archive *archive) {
  zone_table_archive(&neighbours->zones, sizeof(NeighbourZone), archive_zone, archive);
  for (guint i = 0; archive->loading && i < neighbours->zones.all->len; i++) {
    const NeighbourZone *zone = neighbours->zones.all->pdata[i];
    for (size_t neighbourhood = 0; neighbourhood < G_N_ELEMENTS(zone->neighbourhoods);
         neighbourhood++)
      archive_require(archive, zone->neighbourhoods[neighbourhood].vote.stack < stack_count);
  }
}
