/* A block held only by a pointer into its middle is not lost, nor is what it points at. An interior
 * pointer casts no doubt on a block that is also held by its start.
 *
 * expect: keep_by_middle  possible|reachable  1024
 * expect: make_payload    possible|reachable  336
 * expect: keep_by_both    reachable           512
 * expect: drop_block      lost                80
 * flags: -O1
 */
#include "truth.h"

struct {
  void *middle_only;
  char *cursor;
  char *start;
} held;

SITE void *make_payload(void) { return filled(336); }

SITE void keep_by_middle(void) {
  void **record = zeroed(1024);
  record[2] = make_payload();
  held.middle_only = &record[50];
}

SITE void keep_by_both(void) {
  held.start = filled(512);
  held.cursor = held.start + 77;
}

SITE void drop_block(void) { filled(80); }

int main(void) {
  keep_by_middle();
  keep_by_both();
  drop_block();
  scrub_stack();
  return 0;
}
