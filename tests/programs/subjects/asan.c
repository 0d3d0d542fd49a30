/* AddressSanitizer insists on being the first library, and has its own allocator.
 *
 * needs: -fsanitize=address
 */
#include "hello.h"

int main(void) { return say_hello(); }
