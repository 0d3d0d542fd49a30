/* Mixes jemalloc's own entry points with malloc and free. The program binds them as it starts, and
 * a plugin later.
 *
 * needs: -l:libjemalloc.so.2
 * flags: -Wl,-z,now
 * library: libtable.so
 * expect: live plain 0
 * expect: live extended<main 128
 * expect: live moved<main 5000
 * expect: live in_place<main 100
 * expect: live make_table<main 333
 */
#include "host.h"

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void sdallocx(void *block, size_t size, int flags);
__attribute__((weak)) void dallocx(void *block, int flags);

#ifdef LIBRARY
void make_table(void) { keep(mallocx(333, 0)); }
#else
enum { LOG2_ALIGNMENT = 12, ALIGNMENT = 1 << LOG2_ALIGNMENT };

SITE(plain)

FRAME static void *extended(size_t size, int flags) { return keep(mallocx(size, flags)); }
FRAME static void *moved(void *block, size_t size) { return keep(rallocx(block, size, 0)); }
FRAME static int in_place(void *block, size_t size) { return xallocx(block, size, 0, 0) >= size; }

int main(void) {
  CHECK(dallocx != NULL);
  free(extended(10, 0));
  dallocx(plain(20), 0);
  sdallocx(plain(30), 30, 0);
  moved(plain(40), 5000);
  CHECK(in_place(plain(99), 100));
  void *aligned = extended(128, LOG2_ALIGNMENT);
  CHECK((uintptr_t)aligned % ALIGNMENT == 0 && !in_place(aligned, SIZE_MAX / 4));
  void (*make_table)(void) = dlsym(load_plugin("libtable.so"), "make_table");
  make_table();
}
#endif
