#ifndef HEAPLEDGER_OS_ROUNDING_H
#define HEAPLEDGER_OS_ROUNDING_H

#include <stdint.h>

static inline uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

#endif
