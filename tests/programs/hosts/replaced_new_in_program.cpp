/* The program replaces plain operator new and delete. The array and nothrow forms, which it leaves
 * alone, must still call its replacements.
 *
 * expect: live kept_array<main 216
 * expect: live freed 0
 */
#include "host.h"
#include <new>

enum { HEADER = 16 };

static int news, deletes;

FRAME void *operator new(size_t size) {
  news++;
  return static_cast<char *>(malloc(size + HEADER)) + HEADER;
}

FRAME void operator delete(void *block) noexcept {
  deletes++;
  free(static_cast<char *>(block) - HEADER);
}

FRAME void operator delete(void *block, size_t) noexcept { operator delete(block); }

FRAME static void kept_array() { keep(operator new[](200)); }

FRAME static void freed() {
  operator delete[](keep(operator new[](200)));
  operator delete[](keep(operator new[](200)), size_t{200});
  operator delete(keep(operator new(300, std::nothrow)), std::nothrow);
}

int main() {
  kept_array();
  freed();
  printf("%d news, %d deletes\n", news, deletes);
}
