/* A static program has its thread-local storage below its heap, in the same mapping.
 *
 * needs: -static
 */
#include "truth.h"

static __thread void *volatile t_kept;
void *g_newest;

SITE void allocate(void) {
  t_kept = filled(500);
  filled(1000);
  g_newest = filled(100);
}

int main(void) {
  char line[16];
  allocate();
  scrub_stack();
  say("ready", getpid());
  return read(STDIN_FILENO, line, sizeof line) < 0;
}
