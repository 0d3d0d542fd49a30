/* Runs a command for which shared mappings fail, as they do on some FUSE and 9p file systems. */
#include "host.h"
#include "seccomp_filter.h"

int main(int argc, char **argv) {
  const struct sock_fprog *filter =
      FILTER(LOAD_OF_CALL(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 4),
             LOAD_OF_CALL(args[3]), BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_ANONYMOUS, 2, 0),
             BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_SHARED, 0, 1),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENODEV),
             BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  CHECK(argc > 1 && install_filter(filter));
  return execvp(argv[1], argv + 1);
}
