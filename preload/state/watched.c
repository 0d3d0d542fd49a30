#include "state/watched.h"

_Atomic uint8_t watched_counts[1 << WATCHED_BITS] = {UINT8_MAX}; /* That of NULL. */

void watched_change(const void *block, int change) {
  _Atomic uint8_t *place = watched_count(block);
  uint8_t count = *place;
  while (count != UINT8_MAX && !atomic_compare_exchange_weak(place, &count, count + change))
    continue;
}
