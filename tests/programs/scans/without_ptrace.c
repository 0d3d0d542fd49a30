/* `without_ptrace deny|kill PROGRAM [ARG...]` runs a program under a seccomp filter that fails
 * ptrace, process_vm_readv and mincore, or kills whoever calls them, as systemd's does. */
#include "seccomp_filter.h"
#include "truth.h"

int main(int argc, char **argv) {
  REQUIRE(argc > 2);
  unsigned refusal =
      strcmp(argv[1], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
  const struct sock_fprog *filter =
      FILTER(LOAD_OF_CALL(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 3, 0),
             BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 2, 0),
             BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, refusal));
  REQUIRE(install_filter(filter));
  REQUIRE(execvp(argv[2], argv + 2) == 0);
}
