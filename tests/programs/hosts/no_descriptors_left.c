/* A server under load has every descriptor in use for a while, and keeps allocating.
 *
 * ulimit: -Sn 64
 * expect: live while_full<main 111
 * expect: live afterwards<main 222
 * expect: allocations 100000
 */
#include "host.h"
#include <fcntl.h>

SITE(while_full)
SITE(afterwards)

int main(void) {
  int last = -1;
  for (int next = 0; next >= 0; next = open("/dev/null", O_RDONLY)) last = next;
  CHECK(errno == EMFILE);
  churn_blocks(100000);
  while_full(111);
  for (int descriptor = 3; descriptor <= last; descriptor++) close(descriptor);
  afterwards(222);
  printf("the last descriptor was %d\n", last);
}
