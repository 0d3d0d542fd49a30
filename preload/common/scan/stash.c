#include "common/scan/stash.h"

#include "common/os/sys.h"

#include <string.h>

enum { LEAST_CAPACITY = 1 << 20 };

static bool grow(Stash *stash, size_t capacity) {
  char *start = sys_map_anonymous(capacity);
  if (!start) return false;
  if (stash->bytes) memcpy(start, stash->start, stash->bytes);
  stash_release(stash);
  stash->start = start;
  stash->capacity = capacity;
  return true;
}

void stash_add(Stash *stash, const void *data, size_t bytes) {
  size_t needed = stash->bytes + bytes;
  stash->failed |= needed > stash->capacity && !grow(stash, 2 * needed + LEAST_CAPACITY);
  if (stash->failed || !bytes) return;
  memcpy(stash->start + stash->bytes, data, bytes);
  stash->bytes = needed;
}

void stash_release(Stash *stash) {
  if (stash->start) sys(munmap, stash->start, stash->capacity);
}
