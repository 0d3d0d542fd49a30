/* The only pointer survives in the frame of a function that has returned, far below the stack
 * pointer, where no later call overwrites it.
 *
 * expect: parse_input    lost       1120
 * expect: keep_settings  reachable  208
 * flags: -O1
 */
#include "truth.h"

void *settings;

SITE void keep_settings(void) { settings = filled(208); }

SITE void parse_input(void) {
  void *slots[32 * KiB];
  slots[0] = filled(1120);
  used(slots);
}

int main(void) {
  keep_settings();
  parse_input();
  scrub_stack(); /* Reaches a quarter of the way down to slots[0]. */
  return 0;
}
