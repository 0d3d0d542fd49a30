/* Finds a process's touched memory from inside gVisor, where reading any other would commit it.
 *
 * gVisor has no pagemap, and its mincore() calls every page resident. But its smaps gives each
 * mapping's resident bytes. So mappings that are partly resident are cut into ever finer stripes by
 * giving those another NUMA policy, which means nothing there, and are then joined again. */
#ifndef HEAPLEDGER_SCAN_STRIPES_H
#define HEAPLEDGER_SCAN_STRIPES_H

#include "common/scan/state.h"

/* Fills in `touched`, and marks as opaque each mapping that it could not sort out. */
void stripes_prepare(Scanner *scan);

bool stripes_touched(const Scanner *scan, uint64_t address);

/* Passes over what is known to be untouched of `rest`, which is nothing outside gVisor. */
uint64_t stripes_skip_untouched(const Scanner *scan, AddressRange rest);

#endif
