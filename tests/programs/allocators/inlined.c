/* The compiler has copied free into its caller. */
#include "host.h"

static _Alignas(16) char region[1 << 20];
static size_t used;
static void *volatile freed[2];

FRAME void *malloc(size_t size) {
  void *block = region + used;
  used += (size + 15) / 16 * 16;
  return block;
}

__attribute__((always_inline)) inline void free(void *block) {
  freed[1] = freed[0];
  freed[0] = block;
}

int main(void) {
  free(malloc(100));
  puts("done");
}
