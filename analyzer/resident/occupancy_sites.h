/* Adds up an occupancy's blocks by site, category and size class. It passes over those that the
 * filter leaves out. */
#ifndef HEAPLEDGER_RESIDENT_OCCUPANCY_SITES_H
#define HEAPLEDGER_RESIDENT_OCCUPANCY_SITES_H

#include "resident/occupancy.h"

typedef struct OccupancySites OccupancySites;

OccupancySites *occupancy_sites_new(Occupancy *occupancy, const HeapShape *shape,
                                    const OccupancyOptions *options);
void occupancy_sites_free(OccupancySites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OccupancySites, occupancy_sites_free)

void occupancy_sites_add(OccupancySites *sites, const Block *block, uint64_t resident,
                         uint64_t overhead);

/* Charges the block with the resident bytes of the free range `where`. */
void occupancy_sites_pin(OccupancySites *sites, const Block *block, AddressRange where,
                         uint64_t on_pages, uint64_t beneath);

#endif
