#include "common/scan/scanner.h"

#include "common/os/sys.h"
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

static void call_affinity(void *unused) {
  (void)unused;
  sys(prctl, PR_SET_DUMPABLE, 0);
  sys(getcpu, NULL, NULL, NULL);
  sys(sched_getaffinity, 0, 0, NULL);
  sys(sched_setaffinity, 0, 0, NULL);
}

static void call_mincore(void *unused) {
  (void)unused;
  sys(prctl, PR_SET_DUMPABLE, 0);
  sys(mincore, NULL, 0, NULL);
}

static void call_mbind(void *unused) {
  (void)unused;
  sys(prctl, PR_SET_DUMPABLE, 0);
  sys(get_mempolicy, NULL, NULL, 0, NULL, 0);
  sys(mbind, NULL, 0, 0, NULL, 0, 0);
}

/* The probe has memory of its own, since before Linux 5.16 a filter's kill took along all that
 * shared it. It has no exit signal, so the program gets no SIGCHLD and wait() does not see it. */
static bool is_survivable(void (*call)(void *)) {
  if (sys(prctl, PR_GET_SECCOMP) <= 0) return true;
  long probe = cpu_clone(CLONE_UNTRACED | CLONE_FILES, NULL, call, NULL);
  int status = -1;
  if (probe > 0) sys(wait4, probe, &status, __WCLONE, NULL);
  return status == 0;
}

bool ptrace_is_survivable(void) { return is_survivable(call_ptrace); }

bool mbind_is_survivable(void) { return is_survivable(call_mbind); }

bool affinity_is_survivable(void) { return is_survivable(call_affinity); }

bool mincore_is_survivable(void) {
  static int answer; /* 0 until it is known. */
  if (!answer) answer = is_survivable(call_mincore) ? 1 : -1;
  return answer > 0;
}
