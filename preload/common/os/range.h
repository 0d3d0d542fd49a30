/* A range of addresses. */
#ifndef HEAPLEDGER_OS_RANGE_H
#define HEAPLEDGER_OS_RANGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t start, end;
} Range;

static inline bool range_holds(Range range, uint64_t address) {
  return address - range.start < range.end - range.start;
}

#endif
