/* Adds up a census's blocks by site, category and size class. It passes over those that the filter
 * leaves out. */
#ifndef HEAPLEDGER_RESIDENT_CENSUS_SITES_H
#define HEAPLEDGER_RESIDENT_CENSUS_SITES_H

#include "resident/census.h"

typedef struct CensusSites CensusSites;

CensusSites *census_sites_new(Census *census, const HeapShape *shape, const CensusOptions *options);
void census_sites_free(CensusSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CensusSites, census_sites_free)

void census_sites_add(CensusSites *sites, const Block *block, uint64_t resident, uint64_t overhead);

/* Charges the block with the resident bytes of the free range `where`. */
void census_sites_pin(CensusSites *sites, const Block *block, AddressRange where, uint64_t on_pages,
                      uint64_t beneath);

#endif
