#include "scan/scanner.h"

#include "os/sys.h"
#include "scan_cpu.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void call_ptrace(void *unused) {
  (void)unused;
  sys(prctl, PR_SET_DUMPABLE, 0);
  sys(ptrace, PTRACE_SEIZE, 0, 0, 0);
}

/* The probe has memory of its own, since before Linux 5.16 a filter's kill took along all that
 * shared it. It has no exit signal, so the program gets no SIGCHLD and wait() does not see it. */
bool ptrace_is_survivable(void) {
  if (sys(prctl, PR_GET_SECCOMP) <= 0) return true;
  long probe = cpu_clone(CLONE_UNTRACED | CLONE_FILES, NULL, call_ptrace, NULL);
  int status = -1;
  if (probe > 0) sys(wait4, probe, &status, __WCLONE, NULL);
  return status == 0;
}
