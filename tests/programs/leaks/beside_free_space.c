/* glibc's arena points at the headers of free chunks, which overlap the last word of the block
 * before. That holds no block.
 *
 * expect: drop_before_bin  lost  40
 * expect: drop_before_top  lost  4008
 * flags: -O1
 */
#include "truth.h"

SITE void drop_before_bin(void) { filled(40); }
SITE void drop_before_top(void) { filled(4008); }

int main(void) {
  drop_before_bin();
  void *hole = filled(2000);
  drop_before_top();
  free(hole);
  scrub_stack();
  return 0;
}
