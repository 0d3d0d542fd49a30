/* Sums that both the recorder and the command do. */
#ifndef HEAPLEDGER_OS_ARITHMETIC_H
#define HEAPLEDGER_OS_ARITHMETIC_H

#include <stdint.h>

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t distance_between(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

/* What `a` has over `b`, or 0. */
static inline uint64_t excess(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

static inline uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

/* A place in a table of 2^bits, by Fibonacci hashing. */
static inline uint64_t hashed_place(uint64_t key, unsigned bits) {
  return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

#endif
