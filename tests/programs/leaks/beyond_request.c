/* The only pointer is left past the end of a block that realloc() has shortened in place.
 *
 * expect: drop_in_tail  lost  304
 * flags: -O1
 */
#include "truth.h"

enum { SLOTS = 7 };

void **table;

SITE void *drop_in_tail(void) { return filled(304); }

SITE void shorten_table(void) {
  table = zeroed(SLOTS * sizeof *table);
  table[SLOTS - 1] = drop_in_tail();
  table = realloc(used(table), (SLOTS - 1) * sizeof *table);
}

int main(void) {
  shorten_table();
  scrub_stack();
  return 0;
}
