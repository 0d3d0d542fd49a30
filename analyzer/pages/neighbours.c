#include "pages/neighbours.h"

#include "pages/footprint.h"

enum { HISTORY_BYTES = 2 * PATCH_BYTES };

typedef struct {
  uint64_t base;
  Patch patches[ZONE_BYTES / PATCH_BYTES];
} PatchZone;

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

static Patch *patch_in(PatchZone *zone, uint64_t address) {
  return &zone->patches[address % ZONE_BYTES / PATCH_BYTES];
}

static PatchZone *add_zone(Neighbours *neighbours, uint64_t address) {
  PatchZone *zone = g_new0(PatchZone, 1);
  zone->base = zone_base(address);
  zone_table_add(&neighbours->zones, zone);
  return zone;
}

static void add_to_patch(Patch *patch, const Block *block, StackId stack, uint64_t bytes,
                         uint64_t lifetime) {
  if (patch->bytes > HISTORY_BYTES) {
    patch->bytes /= 2;
    patch->lifetime_byte_ns /= 2;
    patch->vote.lead /= 2;
  }
  stack_vote(&patch->vote, stack, bytes);
  patch->bytes += (double)(int64_t)bytes;
  patch->lifetime_byte_ns += (double)(int64_t)bytes * (double)(int64_t)lifetime;
  patch->large = block->size >= GLIBC_FIRST_THRESHOLD;
}

void neighbours_add(Neighbours *neighbours, const Block *block, StackId stack, uint64_t freed_at) {
  uint64_t end = block->address + block->size;
  for (uint64_t address = block->address, bytes; address < end; address += bytes) {
    bytes = MIN(end - address, PATCH_BYTES - address % PATCH_BYTES);
    PatchZone *zone = zone_table_find(&neighbours->zones, address) ?: add_zone(neighbours, address);
    add_to_patch(patch_in(zone, address), block, stack, bytes, excess(freed_at, block->time));
  }
}

const Patch *neighbours_at(Neighbours *neighbours, uint64_t address) {
  PatchZone *zone = zone_table_find(&neighbours->zones, address);
  return zone && patch_in(zone, address)->bytes > 0 ? patch_in(zone, address) : NULL;
}

void neighbours_archive(Neighbours *neighbours, uint32_t stack_count, Archive *archive) {
  zone_table_archive(&neighbours->zones, sizeof(PatchZone), archive);
  for (guint i = 0; archive->loading && i < neighbours->zones.all->len; i++) {
    const PatchZone *zone = neighbours->zones.all->pdata[i];
    for (size_t patch = 0; patch < G_N_ELEMENTS(zone->patches); patch++)
      archive_require(archive, zone->patches[patch].vote.stack < stack_count);
  }
}
