/* A child's block is held through a block that it inherited. The parent's leak is listed once.
 *
 * expect: make_table      reachable  64
 * expect: keep_in_child   reachable  304
 * expect: drop_in_child   lost       400
 * expect: drop_in_parent  lost       496
 * flags: -O1
 */
#include "truth.h"

#include <sys/wait.h>

void **table;

SITE void make_table(void) { table = zeroed(64); }
SITE void keep_in_child(void) { table[3] = filled(304); }
SITE void drop_in_child(void) { filled(400); }
SITE void drop_in_parent(void) { filled(496); }

int main(void) {
  make_table();
  drop_in_parent();
  if (fork() == 0) {
    keep_in_child();
    drop_in_child();
  }
  wait(NULL);
  scrub_stack();
  return 0;
}
