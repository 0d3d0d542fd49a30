/* It has no loader.
 *
 * needs: -static
 */
#include "truth.h"

int main(void) {
  say("ready", getpid());
  return getchar() != EOF;
}
