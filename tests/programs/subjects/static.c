/* No loader runs, so nothing can be preloaded.
 *
 * needs: -static
 */
#include "hello.h"

int main(void) { return say_hello(); }
