/* The report's two pictures, in ASCII so that they survive any terminal or log. */
#ifndef HEAPLEDGER_RESIDENT_FRAGMENTATION_PICTURES_H
#define HEAPLEDGER_RESIDENT_FRAGMENTATION_PICTURES_H

#include "resident/fragmentation.h"

void fragmentation_print_page_map(const Occupancy *occupancy);
void fragmentation_print_timeline(const Fragmentation *report);

#endif
