/* The rows of a measured ledger that lie outside the malloc heap. */
#ifndef HEAPLEDGER_RESIDENT_OUTSIDE_ROWS_H
#define HEAPLEDGER_RESIDENT_OUTSIDE_ROWS_H

#include "read/scan_layout.h"
#include "resident/heap_shape.h"

/* The shape's segments and pages must be complete. No byte is counted twice.
 * `heap_is_known` says that no memory of malloc's can lie outside the shape. */
void measure_outside_rows(HeapShape *shape, const ScanLayout *layout, bool heap_is_known);

#endif
