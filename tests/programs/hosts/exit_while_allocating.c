/* The process ends while four threads pass blocks to each other. The trace must end at one moment
 * for all of them, or it would hold frees without their allocations.
 *
 * env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
 * run: exit
 * run: kill -> SIGKILL
 * expect: live last_block<main 111
 */
#include "host.h"
#include <stdatomic.h>

SITE(passed_on)
SITE(last_block)

static void *_Atomic slot;

static void *work(void *unused) {
  for (;;) free(atomic_exchange(&slot, passed_on(64)));
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  for (int i = 0; i < 4; i++) start_thread(work, NULL);
  usleep(30000);
  last_block(111);
  if (same(argv[1], "kill")) raise(SIGKILL);
}
