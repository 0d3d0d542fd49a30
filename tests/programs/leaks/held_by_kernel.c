/* Blocks in use whose only pointers the kernel keeps.
 *
 * expect: accept_connection  reachable  304
 * expect: make_signal_stack  reachable  65536
 * expect: drop_block         lost       80
 * flags: -O1
 */
#include "truth.h"

#include <signal.h>
#include <sys/epoll.h>

SITE void accept_connection(int poller) {
  int ends[2];
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = filled(304)};
  REQUIRE(pipe(ends) == 0 && epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) == 0);
}

SITE void make_signal_stack(void) {
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = filled(64 * KiB), .ss_size = 64 * KiB}, NULL) == 0);
}

SITE void drop_block(void) { filled(80); }

int main(void) {
  accept_connection(epoll_create1(0));
  make_signal_stack();
  drop_block();
  scrub_stack();
  return 0;
}
