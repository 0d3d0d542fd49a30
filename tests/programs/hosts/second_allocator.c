/* It loads an allocator that does not serve malloc, so those blocks pass no hook.
 *
 * needs: -Wl,--push-state,--as-needed,-lmimalloc,--pop-state
 * expect: live seen<main 111
 * expect: warning libmimalloc
 */
#include "host.h"

SITE(seen)

int main(void) {
  void *library = dlopen("libmimalloc.so", RTLD_NOW);
  CHECK(library != NULL);
  void *(*allocate)(size_t) = dlsym(library, "mi_malloc");
  CHECK(allocate(222) != NULL);
  seen(111);
}
