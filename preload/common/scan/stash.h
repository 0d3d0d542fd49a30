/* Bytes that are put by for later, in a mapping that grows. It starts as zeros. */
#ifndef HEAPLEDGER_SCAN_STASH_H
#define HEAPLEDGER_SCAN_STASH_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *start;
  size_t bytes, capacity;
  bool failed; /* Something did not fit. */
} Stash;

void stash_add(Stash *stash, const void *data, size_t bytes);
void stash_release(Stash *stash);

#endif
