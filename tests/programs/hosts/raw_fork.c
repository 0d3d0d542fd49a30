/* Ways to fork that run no atfork handler. The child frees what it inherited and fills its buffers
 * while the parent does too; neither may write into the other's trace.
 *
 * run: _Fork
 * run: syscall
 * run: clone
 * expect: live inherited<main 111
 * expect: live in_child<child_work 222
 * expect: live in_parent<main 333
 * expect: live churn_blocks 0
 * expect: allocations 100000
 */
#include "host.h"
#include "old_glibc.h"
#include <sched.h>
#include <sys/syscall.h>

SITE(inherited)
SITE(in_child)
SITE(in_parent)

FRAME static int child_work(void *block) {
  free(block);
  churn_blocks(50000);
  in_child(222);
  return 5;
}

static pid_t start_child(const char *way, void *block) {
  static _Alignas(16) char stack[256 * 1024];
  if (same(way, "clone")) return clone(child_work, stack + sizeof stack, SIGCHLD, block);
  pid_t child = same(way, "_Fork") ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0) _exit(child_work(block));
  return child;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  pid_t child = start_child(argv[1], inherited(111));
  churn_blocks(50000);
  in_parent(333);
  printf("the child gave %d\n", wait_for(child));
}
