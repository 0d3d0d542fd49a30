/* A handler allocates on a small alternate stack. Its stack leads back to the ordinary one.
 *
 * flags: -Wl,-z,now
 * expect: live in_handler<on_signal<interrupted<main 1100
 * expect: live afterwards<main 700
 * expect: live afterwards<on_signal 0
 * expect: live churn_blocks 0
 */
#include "host.h"
#include <sys/auxv.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

SITE(in_handler)
SITE(afterwards)

FRAME static void on_signal(int number) {
  (void)number;
  churn_blocks(500);
  in_handler(11);
}

FRAME static void interrupted(void) { raise(SIGUSR1); }

int main(void) {
  size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + 12 * 1024;
  CHECK(sigaltstack(&(stack_t){.ss_sp = guarded_stack(size), .ss_size = size}, NULL) == 0);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  for (int i = 0; i < 100; i++) {
    interrupted();
    afterwards(7);
  }
  puts("all handled");
}
