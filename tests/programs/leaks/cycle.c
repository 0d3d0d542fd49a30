/* Blocks that point only at each other, or at themselves, are leaked although each has a pointer to
 * it. Either member of a cycle may stand as its root. A cycle that a global holds is no leak.
 *
 * expect: make_parent     lost|indirect  96
 * expect: make_child      lost|indirect  160
 * expect: drop_self_loop  lost|indirect  48
 * expect: keep_ring       reachable      256
 * flags: -O1
 */
#include "truth.h"

void **ring;

SITE void **make_parent(void) { return zeroed(96); }
SITE void **make_child(void) { return zeroed(160); }

SITE void drop_pair(void) {
  void **parent = make_parent();
  void **child = make_child();
  parent[3] = child;
  child[5] = parent;
  used(parent);
}

SITE void drop_self_loop(void) {
  void **node = zeroed(48);
  node[0] = node;
  used(node);
}

SITE void keep_ring(void) {
  void **other = zeroed(128);
  ring = zeroed(128);
  ring[0] = other;
  other[0] = ring;
}

int main(void) {
  keep_ring();
  drop_pair();
  drop_self_loop();
  scrub_stack();
  return 0;
}
