#include "harness/harness.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

bool may_use_ptrace(void) {
  pid_t child = fork();
  if (child == 0) _exit(pause());
  cr_assert_gt(child, 0);
  bool seized = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
  return seized;
}

void require_snapshots(void) {
  g_autofree char *scope = NULL;
  g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL);
  bool only_descendants = scope && scope[0] != '0' && geteuid() != 0;
  if (only_descendants || !may_use_ptrace()) cr_skip_test("this user may not attach to a process");
}
