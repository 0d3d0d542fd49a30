/* A root process forks a worker that changes user, and then forks a helper that forks again. Those
 * have no right to enter the recording's directory, and must be traced all the same.
 *
 * only: root
 * expect: live in_worker<main 111
 * expect: live in_helper<main 222
 * expect: allocations 50000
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
  for (int generation = 0; generation < 2; generation++) {
    pid_t helper = fork();
    if (helper) return wait_for(helper);
  }
  churn_blocks(50000);
  in_helper(222);
  puts("helped");
}
