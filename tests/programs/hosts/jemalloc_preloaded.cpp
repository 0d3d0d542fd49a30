/* The user preloads jemalloc into a program that knows nothing of it.
 *
 * env: LD_PRELOAD=libjemalloc.so.2
 * expect: live plain<work 200
 * expect: live array<work 400
 * expect: live nothrow<work 600
 * expect: live aligned<work 1024
 * expect: live zeroed<work 800
 * expect: allocations 90000
 */
#include "every_new.h"

static bool served_here(void *block) {
  auto size_of = reinterpret_cast<size_t (*)(void *, int)>(dlsym(RTLD_DEFAULT, "sallocx"));
  return size_of && size_of(block, 0) >= 100;
}

int main() { use_every_new(); }
