/* Replaces operator new, and counts its calls. */
#include "host.h"

static int calls;

FRAME void *operator new(size_t size) {
  calls++;
  return keep(malloc(size));
}

void operator delete(void *block) noexcept { free(block); }
void operator delete(void *block, size_t) noexcept { free(block); }

extern "C" int count_calls() {
  delete static_cast<int *>(keep(new int));
  keep(new char[111]);
  return calls;
}
