/* A range of addresses. */
#ifndef HEAPLEDGER_OS_RANGE_H
#define HEAPLEDGER_OS_RANGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t start, end;
} AddressRange;

static inline bool address_in(AddressRange range, uint64_t address) {
  return address >= range.start && address < range.end;
}

#endif
