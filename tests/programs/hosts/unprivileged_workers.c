/* A root process forks a worker that changes user and then forks again. The last child has no right
 * to create files in the recording: it is traced, or the recording says why not.
 *
 * only: root
 * allow: incomplete
 * expect: live in_worker<main 111
 * expect: live in_helper<main 222
 */
#include "host.h"

SITE(in_worker)
SITE(in_helper)

enum { NOBODY = 65534 };

int main(void) {
  pid_t worker = fork();
  if (worker) return wait_for(worker);
  CHECK(setuid(NOBODY) == 0);
  in_worker(111);
  pid_t helper = fork();
  if (helper) return wait_for(helper);
  in_helper(222);
  puts("helped");
}
