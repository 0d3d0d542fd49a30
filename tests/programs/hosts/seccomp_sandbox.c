/* Like sshd and man, it confines itself so that any call but a few kills it, and then works on.
 *
 * run: by_prctl
 * run: by_syscall
 * run: strict
 * expect: warning seccomp
 * expect: live before_sandbox<main 111
 */
#include "host.h"
#include "seccomp_filter.h"
#include <stdbool.h>

SITE(before_sandbox)

#define ALLOW(call)                                                                                \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static long confine(const char *way) {
  const struct sock_fprog *filter =
      FILTER(LOAD_OF_CALL(nr), ALLOW(SYS_write), ALLOW(SYS_brk), ALLOW(SYS_exit_group),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  if (same(way, "strict")) return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
  if (same(way, "by_prctl")) return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  before_sandbox(111);
  bool strict = same(argv[1], "strict");
  /* Strict mode is refused where a container has a filter in place already. */
  if (confine(argv[1]) != 0) CHECK(strict);
  churn_blocks(100000);
  CHECK(write(STDOUT_FILENO, "survived\n", 9) == 9);
  if (strict) syscall(SYS_exit, 0);
}
