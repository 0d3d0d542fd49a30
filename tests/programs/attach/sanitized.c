/* Waits for the end of its input, under AddressSanitizer.
 *
 * needs: -fsanitize=address
 */
#include "../scans/pauses.h"

int main(void) {
  be_paused(1, NULL);
  _exit(0);
}
