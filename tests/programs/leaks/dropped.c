/* Blocks from each allocator whose only pointer is dropped, beside one kept and one freed.
 *
 * expect: drop_small      lost       4800
 * expect: drop_mapped     lost       1048576
 * expect: drop_resized    lost       5008
 * expect: drop_aligned    lost       768
 * expect: drop_string     lost       12
 * expect: keep_settings   reachable  200
 * expect: use_and_free    none       0
 * flags: -O1
 */
#include "truth.h"

void *settings;

SITE void drop_small(void) {
  for (int i = 0; i < 100; i++) filled(48);
}

SITE void drop_mapped(void) { zeroed(1 * MiB); }
SITE void drop_resized(void) { used(realloc(filled(64), 5008)); }
SITE void drop_aligned(void) { used(aligned_alloc(256, 768)); }
SITE void drop_string(void) { used(strdup("hello world")); }
SITE void keep_settings(void) { settings = filled(200); }
SITE void use_and_free(void) { free(filled(3000)); }

int main(void) {
  keep_settings();
  use_and_free();
  drop_small();
  drop_mapped();
  drop_resized();
  drop_aligned();
  drop_string();
  scrub_stack();
  return 0;
}
