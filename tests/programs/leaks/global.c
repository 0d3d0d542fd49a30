/* Blocks held from initialised data, from the far end of a large .bss, and through another block.
 * Overwriting a global loses what it held.
 *
 * expect: keep_in_data     reachable  112
 * expect: keep_in_bss      reachable  208
 * expect: keep_in_block    reachable  304
 * expect: keep_empty       reachable  0
 * expect: set_first_value  lost       400
 * expect: set_next_value   reachable  496
 * flags: -O1
 */
#include "truth.h"

struct {
  long version;
  void **table;
} config = {7, NULL};

void *registry[256 * KiB];
void *empty;
void *value;

SITE void keep_in_data(void) { config.table = zeroed(112); }
SITE void keep_in_bss(void) { registry[256 * KiB - 1] = filled(208); }
SITE void keep_in_block(void) { config.table[9] = filled(304); }
SITE void keep_empty(void) { empty = malloc(0); }
SITE void set_first_value(void) { value = filled(400); }
SITE void set_next_value(void) { value = filled(496); }

int main(void) {
  keep_in_data();
  keep_in_bss();
  keep_in_block();
  keep_empty();
  set_first_value();
  set_next_value();
  scrub_stack();
  return 0;
}
