/* The frames and registers of whoever calls exit() are still in use.
 *
 * expect: keep_in_frame     reachable  304
 * expect: keep_in_register  reachable  400
 * expect: drop_block        lost       80
 * flags: -O1
 */
#include "truth.h"

SITE void *keep_in_frame(void) { return filled(304); }
SITE void *keep_in_register(void) { return filled(400); }
SITE void drop_block(void) { filled(80); }

static void (*volatile leave)(int) = exit;

int main(void) {
  void *volatile in_frame = keep_in_frame();
  void *in_register = keep_in_register();
  drop_block();
  scrub_stack();
  leave(0);
  free(in_register);
  free(in_frame);
}
