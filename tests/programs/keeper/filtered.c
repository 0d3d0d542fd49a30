/* Its seccomp filter kills for the call that would move its pinned trace to a new segment. */
#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { BLOCKS = 100000 };

SITE(churn)

static void *work(void *unused) {
  uint32_t seed = 1;
  for (int i = 0; i < BLOCKS; i++) free(churn(next_size(&seed)));
  return unused;
}

int main(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_dup3, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0);
  dprintf(STDOUT_FILENO, "ready\n");
  getchar();
  pthread_t worker;
  CHECK(pthread_create(&worker, NULL, work, NULL) == 0);
  return pthread_join(worker, NULL);
}
