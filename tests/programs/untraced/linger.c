/* With its library preloaded, any program waits for a snapshot when it is about to end.
 *
 * library: liblinger.so
 */
#include "truth.h"

#ifdef LIBRARY
__attribute__((destructor)) static void linger(void) {
  char line[16];
  say("ready", getpid());
  REQUIRE(read(STDIN_FILENO, line, sizeof line) >= 0);
}
#else
int main(void) {}
#endif
