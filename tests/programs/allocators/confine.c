/* Runs a program under a seccomp filter that will not let it make code writable. With "kill" that
 * is fatal, and with "deny" an error. With "alone" it is a new process that is fatal, and with
 * "hurried" it is waiting for one that is an error. */
#include "host.h"
#include "seccomp_filter.h"

#include <stdbool.h>

int main(int argc, char **argv) {
  CHECK(argc > 2);
  bool alone = same(argv[1], "alone");
  bool hurried = same(argv[1], "hurried");
  unsigned call = alone ? SYS_clone : hurried ? SYS_wait4 : SYS_mprotect;
  const struct sock_fprog *filter = FILTER(
      LOAD_OF_CALL(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, alone || hurried ? 2 : 0, 3),
      LOAD_OF_CALL(args[2]), BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, same(argv[1], "deny") || hurried ? SECCOMP_RET_ERRNO | EPERM
                                                                 : SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  CHECK(install_filter(filter));
  execvp(argv[2], argv + 2);
  return 127;
}
