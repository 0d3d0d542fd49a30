/* A linked library replaces plain operator new and delete with ones that add a header. The other
 * forms must still end up there, as the standard says, and each block must be freed as it was made.
 *
 * library: libheaders.so
 * flags: -lheaders
 * runpath: $ORIGIN
 * expect: live freed 0
 * expect: allocations 3000
 */
#include "host.h"
#include <new>

extern int news, deletes;

#ifdef LIBRARY
enum { HEADER = 16 };

int news, deletes;

FRAME void *operator new(size_t size) {
  news++;
  return static_cast<char *>(malloc(size + HEADER)) + HEADER;
}

FRAME void operator delete(void *block) noexcept {
  deletes++;
  free(static_cast<char *>(block) - HEADER);
}

FRAME void operator delete(void *block, size_t) noexcept { operator delete(block); }
#else
FRAME static void freed() {
  operator delete (keep(operator new(100)), size_t{100});
  operator delete[](keep(operator new[](200)));
  operator delete(keep(operator new(300, std::nothrow)), std::nothrow);
}

int main() {
  for (int i = 0; i < 1000; i++) freed();
  printf("%d news, %d deletes\n", news, deletes);
}
#endif
