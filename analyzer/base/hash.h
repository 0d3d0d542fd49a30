/* Hashing for the per-event paths. */
#ifndef HEAPLEDGER_BASE_HASH_H
#define HEAPLEDGER_BASE_HASH_H

#include <stdint.h>

/* Folds `value` into a running hash, which may start as 0. Every bit of both reaches every bit. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value) {
  __uint128_t product = (__uint128_t)((hash ^ value) + 0x2545f4914f6cdd1dU) * 0x9e3779b97f4a7c15U;
  return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93U;
}

/* The same with a text. An empty one leaves the hash as it is. */
static inline uint64_t hash_text(uint64_t hash, const char *text) {
  for (; *text; text++) hash = hash_step(hash, (uint8_t)*text);
  return hash;
}

#endif
