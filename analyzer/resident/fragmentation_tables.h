/* The report's breakdowns as text. Each prints nothing if it has nothing to tell. */
#ifndef HEAPLEDGER_RESIDENT_FRAGMENTATION_TABLES_H
#define HEAPLEDGER_RESIDENT_FRAGMENTATION_TABLES_H

#include "resident/fragmentation.h"

void fragmentation_print_arenas(const Fragmentation *report);
void fragmentation_print_pools(const Fragmentation *report);
void fragmentation_print_sizes(const Occupancy *occupancy);
void fragmentation_print_gaps(const Occupancy *occupancy);
void fragmentation_print_resident_sites(const Fragmentation *report, View *view);
void fragmentation_print_categories(const Fragmentation *report);

#endif
