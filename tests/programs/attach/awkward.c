/* Waits for the end of its input, in the state that its argument names. */
#include "../scans/pauses.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>

static void wait_in_handler(int number) { be_paused(number == SIGUSR1, NULL); }

static void forbid(int call) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){COUNT_OF(steps), steps}) == 0);
}

static void wait_with_loader_error(bool is_read) {
  REQUIRE(!dlopen("/no/such/plugin.so", RTLD_NOW));
  const char *message = is_read ? dlerror() : NULL;
  be_paused(1, NULL);
  message = message ?: dlerror();
  REQUIRE(message && strstr(message, "/no/such/plugin.so") == message);
  exit(0);
}

int main(int argc, char **argv) {
  const char *state = argv[argc - 1];
  if (strcmp(state, "handler") == 0) return signal(SIGUSR1, wait_in_handler), raise(SIGUSR1);
  if (strcmp(state, "deadly-filter") == 0) forbid(SYS_fallocate);
  if (strcmp(state, "mild-filter") == 0) forbid(SYS_reboot);
  if (strcmp(state, "private") == 0) prctl(PR_SET_DUMPABLE, 0);
  if (strstr(state, "dlerror")) wait_with_loader_error(strcmp(state, "read-dlerror") == 0);
  be_paused(1, argv);
  return 0;
}
