/* The program's malloc and free only count, and pass each call on to the next definition.
 *
 * expect: live leaf<main 111
 */
#include "host.h"

static int calls;

FRAME void *malloc(size_t size) {
  static void *(*next)(size_t);
  if (!next) next = dlsym(RTLD_NEXT, "malloc");
  calls++;
  return next(size);
}

FRAME void free(void *block) {
  static void (*next)(void *);
  if (!next) next = dlsym(RTLD_NEXT, "free");
  next(block);
  calls++;
}

SITE(leaf)

int main(void) {
  churn_blocks(100);
  free(realloc(leaf(5), 5000));
  leaf(111);
  CHECK(calls >= 200);
}
