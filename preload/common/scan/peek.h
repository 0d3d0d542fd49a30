/* Follows pointers through the process's memory, which may be changing or corrupt. */
#ifndef HEAPLEDGER_SCAN_PEEK_H
#define HEAPLEDGER_SCAN_PEEK_H

#include "common/scan/state.h"

enum { WORD_BYTES = sizeof(uint64_t) };

/* Start with the scan alone. It is void after anything else has read the process's memory. */
typedef struct {
  Scanner *scan;
  uint64_t page;
  const uint64_t *words; /* Of that page, or NULL. */
} Peek;

/* The word at `address`. It is 0 unless that is aligned, and on a page of private memory that the
 * process has written to. */
uint64_t peek(Peek *memory, uint64_t address);

/* The mapping that holds `address`, or NULL. */
const Mapping *mapping_at(const Scanner *scan, uint64_t address);

#endif
