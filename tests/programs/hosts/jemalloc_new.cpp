/* jemalloc has its own operator new, which does not call malloc. Each block counts once.
 *
 * needs: -l:libjemalloc.so.2
 * expect: live plain<work 200
 * expect: live array<work 400
 * expect: live nothrow<work 600
 * expect: live aligned<work 1024
 * expect: live zeroed<work 800
 * expect: allocations 90000
 */
#include "every_new.h"

extern "C" int mallctl(const char *name, void *value, size_t *length, void *input, size_t size);

static bool served_here(void *block) {
  unsigned arena = 0;
  size_t length = sizeof arena;
  return mallctl("arenas.lookup", &arena, &length, &block, sizeof block) == 0;
}

int main() { use_every_new(); }
