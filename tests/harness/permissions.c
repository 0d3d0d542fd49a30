#include "harness/harness.h"

#include <signal.h>
#include <sys/prctl.h>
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

static bool takes_snapshots;

void require_snapshots(void) {
  if (!may_use_ptrace()) cr_skip_test("this user may not attach to a process");
  takes_snapshots = true;
}

/* Other tests must meet Yama as users do, since the exit scan has to get past it by itself. */
void admit_snapshots(void) {
  if (takes_snapshots) prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
}
