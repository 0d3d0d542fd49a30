/* A library that never allocates holds a block in a global.
 *
 * library: libkeeper.so
 * flags: -lkeeper
 * runpath: $ORIGIN
 */
#include "truth.h"

void keep(void *block);

#ifdef LIBRARY
static void *volatile kept;

void keep(void *block) { kept = block; }
#else
int main(void) {
  keep(filled(100000));
  scrub_stack();
  return 0;
}
#endif
