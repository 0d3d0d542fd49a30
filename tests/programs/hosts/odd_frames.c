/* Frames whose size is not a small constant: alloca, a variable-length array, a realigned stack,
 * both at once (which takes a DWARF expression to unwind), and one of 200 KB. Each differs from
 * call to call.
 *
 * expect: live leaf<with_alloca<shifted<main 704
 * expect: live leaf<with_array<shifted<main 832
 * expect: live leaf<realigned<shifted<main 1088
 * expect: live leaf<realigned_with_array<shifted<main 1216
 * expect: live leaf<enormous<shifted<main 1472
 */
#include "host.h"
#include <alloca.h>

SITE(leaf)

FRAME static void with_alloca(size_t length) {
  memset(keep(alloca(length)), 0x5a, length);
  leaf(11);
}

FRAME static void with_array(size_t length) {
  char array[length];
  memset(keep(array), 0x5a, length);
  leaf(13);
}

FRAME static void realigned(size_t length) {
  _Alignas(256) char vector[256];
  memset(keep(vector), (int)length, sizeof vector);
  leaf(17);
}

FRAME static void realigned_with_array(size_t length) {
  _Alignas(64) char vector[64];
  char array[length];
  memset(keep(vector), 0x5a, sizeof vector);
  memset(keep(array), 0x5a, length);
  leaf(19);
}

FRAME static void enormous(size_t length) {
  char buffer[200000];
  memset(keep(buffer), 0x5a, length);
  leaf(23);
}

FRAME static void shifted(void (*function)(size_t), size_t length) {
  char padding[length];
  keep(padding);
  function(length);
}

int main(void) {
  void (*functions[])(size_t) = {with_alloca, with_array, realigned, realigned_with_array,
                                 enormous};
  for (size_t round = 0; round < 64; round++)
    for (int i = 0; i < 5; i++) shifted(functions[i], 1 + round * 977 % 3000);
  puts("all returned");
}
