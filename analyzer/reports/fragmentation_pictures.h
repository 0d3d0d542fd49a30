/* The report's two pictures, in ASCII so that they survive any terminal or log. */
#ifndef HEAPLEDGER_REPORTS_FRAGMENTATION_PICTURES_H
#define HEAPLEDGER_REPORTS_FRAGMENTATION_PICTURES_H

#include "reports/fragmentation.h"

void fragmentation_print_page_map(const Census *census);
void fragmentation_print_timeline(const Fragmentation *report);

#endif
