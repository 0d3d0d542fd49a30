/* Its loader cannot load a 64-bit library.
 *
 * needs: -m32
 */
#include "hello.h"

int main(void) { return say_hello(); }
