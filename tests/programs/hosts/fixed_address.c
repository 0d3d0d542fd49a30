/* A program that is not position-independent and takes malloc's address. The symbol `malloc` then
 * has an address inside the program, although the program has no allocator of its own.
 *
 * flags: -fno-pie -no-pie
 * expect: live through_pointer<main 111
 */
#include "host.h"

FRAME static void through_pointer(void *(*allocate)(size_t)) { keep(allocate(111)); }

int main(void) { through_pointer(malloc); }
