/* A child that changes little of a large heap is scanned only where it has. The parent then puts
 * blocks of its own at the addresses of the child's, which must not pass for holders of those.
 *
 * expect: keep_deep_inside   reachable      304
 * expect: keep_on_cut_branch possible|lost  336
 * expect: shrink_in_place    reachable      2000
 * expect: drop_in_child      lost           400
 * expect: keep_in_parent     reachable      1040
 * flags: -O1
 */
#include "truth.h"

#include <sys/wait.h>

enum { NODES = 200000, NODE_BYTES = 96 };

void *list, *branch;

SITE void **node(int steps) {
  void **at = list;
  while (steps--) at = *at;
  return at;
}

SITE void keep_deep_inside(void) { node(NODES / 2)[1] = filled(304); }
SITE void drop_in_child(void) { filled(400); }

SITE void keep_on_cut_branch(void) {
  (*(void ***)branch)[1] = filled(336);
  branch = NULL;
}

/* The pointer to it stays valid, so its page is never written to. */
SITE void shrink_in_place(void) {
  void *block = node(NODES / 4)[2];
  REQUIRE((void *)used(realloc(block, 2000)) == node(NODES / 4)[2]);
}

SITE void keep_in_parent(void) {
  void **holder = node(NODES / 3);
  holder[1] = filled(304);
  holder[2] = filled(336);
  holder[3] = filled(400);
}

SITE void build(void) {
  push(&branch, NODE_BYTES);
  push(&branch, NODE_BYTES);
  for (int i = 0; i < NODES; i++) push(&list, NODE_BYTES);
  node(NODES / 4)[2] = filled(2008);
}

int main(void) {
  build();
  scrub_stack();
  if (fork() == 0) {
    keep_deep_inside();
    keep_on_cut_branch();
    drop_in_child();
    shrink_in_place();
  } else {
    wait(NULL);
    keep_in_parent();
  }
  scrub_stack();
  return 0;
}
