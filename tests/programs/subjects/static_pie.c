/* Position-independent like a library, but with no loader.
 *
 * needs: -fPIE -static-pie
 */
#include "hello.h"

int main(void) { return say_hello(); }
