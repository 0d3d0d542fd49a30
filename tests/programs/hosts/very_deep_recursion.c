/* Stacks of 1,000 frames are kept whole. One of 5,000 is cut at the outer end, and the stacks that
 * follow it are whole again.
 *
 * expect: live leaf<descend<deep<main 222
 * expect: live leaf<descend 555
 * expect: live leaf<too_deep 0
 */
#include "host.h"

SITE(leaf)

FRAME static void descend(int depth, size_t size) {
  if (depth)
    descend(depth - 1, size);
  else
    leaf(size);
}

FRAME static void deep(void) { descend(1000, 111); }
FRAME static void too_deep(void) { descend(5000, 333); }

int main(void) {
  deep();
  too_deep();
  deep();
}
