/* daemon() forks, and ends the parent, from inside the C library.
 *
 * expect: live in_parent<main 111
 * expect: live in_daemon<main 222
 */
#include "host.h"

SITE(in_parent)
SITE(in_daemon)

int main(void) {
  in_parent(111);
  CHECK(daemon(0, 1) == 0);
  in_daemon(222);
  puts("detached");
}
