/* A function leaves copies of a pointer all over its frame and returns, and so does main(). The
 * frames of exit() then cover the same addresses without writing every word, so stale copies lie
 * above the stack pointer. No frame of the program is live, and the block is lost.
 *
 * expect: parse_input    lost       1216
 * expect: keep_settings  reachable  208
 * flags: -O1
 */
#include "truth.h"

void *settings;

SITE void keep_settings(void) { settings = filled(208); }

SITE void parse_input(void) {
  void *slots[1024];
  void *token = filled(1216);
  for (int i = 0; i < 1024; i++) slots[i] = token;
  used(slots);
}

int main(void) {
  keep_settings();
  parse_input();
  return 0;
}
