/* Two threads pass blocks to each other until a line comes on stdin. */
#include "host.h"
#include <stdatomic.h>

SITE(at_start)
SITE(passed_on)

static void *_Atomic slot;

static void *work(void *unused) {
  for (;;) {
    for (int i = 0; i < 500; i++) free(atomic_exchange(&slot, passed_on(64)));
    usleep(500);
  }
  return unused;
}

int main(void) {
  at_start(111);
  start_thread(work, NULL);
  start_thread(work, NULL);
  await_line();
}
