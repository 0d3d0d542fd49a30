/* Loads a table, and then works without allocating.
 *
 * flags: -rdynamic
 */
#include "own_clock.h"
#include "truth.h"

static void *table;

int main(void) {
  for (int i = 0; i < 2000; i++) push(&table, 100);
  own_clock_sleep(1000000);
  return 0;
}
