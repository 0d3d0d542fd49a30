/* A library has a jemalloc of its own, and exports none of it. With an argument, the program loads
 * that library too, or with "wait" waits for a line.
 *
 * needs: -l:libjemalloc_pic.a
 * library: libstore.so -Wl,--exclude-libs,ALL -l:libjemalloc_pic.a -lm
 * flags: -lstore
 * runpath: $ORIGIN
 */
#ifdef LIBRARY
#include "subject.h"

void use_store(void) { use_allocator(); }
#else
#include "host.h"

void use_store(void);

int main(int argc, char **argv) {
  use_store();
  if (argc > 1 && same(argv[1], "wait"))
    await_line();
  else if (argc > 1)
    CHECK(dlopen(argv[1], RTLD_NOW) != NULL);
  puts("done");
}
#endif
