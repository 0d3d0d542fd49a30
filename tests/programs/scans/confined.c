/* Its seccomp filter kills for a call that finishing a transfer needs, and a thread is in one. */
#include "pauses.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

static char message[MiB];
static int ends[2];

static void *send_message(void *unused) {
  REQUIRE(write(ends[1], message, sizeof message) == sizeof message);
  return unused;
}

int main(int argc, char **argv) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsockopt, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){COUNT_OF(steps), steps}) == 0);
  make_sockets(ends, SOCK_STREAM);
  pthread_t sender = start(send_message, NULL);
  usleep(100000);
  be_paused(argc, argv);
  static char received[MiB];
  REQUIRE(recv(ends[0], received, sizeof received, MSG_WAITALL) == sizeof received);
  return pthread_join(sender, NULL);
}
