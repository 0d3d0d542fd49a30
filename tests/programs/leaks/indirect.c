/* A dropped list head is lost. Its long chain of nodes is lost only through it, and a block that a
 * global also points at is not lost at all.
 *
 * expect: drop_list    lost       64
 * expect: make_nodes   indirect   3200000
 * expect: make_shared  reachable  400
 * flags: -O1
 */
#include "truth.h"

void *shared;

SITE void make_shared(void) { shared = filled(400); }

SITE void make_nodes(void **list) {
  for (int i = 0; i < 100000; i++) push(list, 32);
}

SITE void drop_list(void) {
  void **head = zeroed(64);
  make_nodes(&head[0]);
  head[1] = shared;
  used(head);
}

int main(void) {
  make_shared();
  drop_list();
  scrub_stack();
  return 0;
}
