/* tcmalloc is linked into the program, with its own operators.
 *
 * needs: -l:libtcmalloc_minimal.a
 * flags: -lm
 * expect: allocations 9000
 * expect: live by_new<main 8
 * expect: live by_array_new<main 300
 * expect: live by_aligned_new<main 256
 * expect: live by_nothrow_new<main 70
 * expect: live by_posix_memalign<main 90
 * expect: live by_calloc 0
 * expect: live by_realloc<main 5000
 * expect: live take_reserve 0
 * expect: live after_throw<main 11
 */
#include "builtin_operators.h"
