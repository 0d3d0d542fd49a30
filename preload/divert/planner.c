#include "divert/planner.h"

#include "common/os/proc.h"
#include "common/os/sys.h"
#include "common/os/text.h"
#include "host/host.h"
#include "scan_cpu.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { NUMBER_BYTES = 20, KERNEL_SIGACTION_WORDS = 4 };

typedef struct {
  PlanRequest request;
  Plan *plan;
  int pipe[2];
} Errand;

/* It lies beside the recorder in a build tree, and in a folder there once installed. The recorder
 * may have been preloaded through a link. */
static void run_planner(char *const *arguments) {
  static char target[PATH_MAX];
  static char path[PATH_MAX];
  sys(readlinkat, AT_FDCWD, host.recorder_path, target, sizeof target - 1);
  const char *recorder = target[0] == '/' ? target : host.recorder_path;
  static const char *const places[] = {PLANNER_NAME, "heapledger/" PLANNER_NAME};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    Text text = TEXT_IN(path);
    text_add_bytes(&text, recorder, (size_t)(path_base(recorder) - recorder));
    text_add(&text, places[i]);
    sys(execve, path, arguments, (char *[]){NULL});
  }
}

static char *hexadecimal(char digits[NUMBER_BYTES], uint64_t number) {
  Text text = text_in(digits, NUMBER_BYTES);
  text_add_number(&text, number, 16);
  return digits;
}

/* It has the program's descriptors, so it would keep a killed server's ports and locks. */
static void end_with_parent(void) { sys(prctl, PR_SET_PDEATHSIG, SIGKILL); }

static void become_planner(void *context) {
  const Errand *errand = context;
  char families[NUMBER_BYTES];
  char cells[NUMBER_BYTES];
  end_with_parent();
  sys(close, errand->pipe[0]);
  sys(dup3, errand->pipe[1], STDOUT_FILENO, 0);
  run_planner((char *[]){PLANNER_NAME, (char *)errand->request.path,
                         hexadecimal(families, errand->request.families),
                         hexadecimal(cells, errand->request.cells), NULL});
}

static void refuse(Plan *plan, const char *reason) {
  Text text = TEXT_IN(plan->refusal);
  text_add(&text, reason);
}

static bool read_whole(int fd, void *start, size_t bytes) {
  for (char *next = start; bytes;) {
    long count = sys(read, fd, next, bytes);
    if (count <= 0) return false;
    next += count;
    bytes -= (size_t)count;
  }
  return true;
}

/* No core file, and no time or memory of the planner's in the program's RUSAGE_CHILDREN. */
static void leave_no_trace(void) {
  sys(prctl, PR_SET_DUMPABLE, 0);
  sys(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
  uintptr_t ignore[KERNEL_SIGACTION_WORDS] = {(uintptr_t)SIG_IGN};
  sys(rt_sigaction, SIGCHLD, ignore, NULL, sizeof(uint64_t));
}

/* This runs in a copy of the program. So a seccomp filter that kills for writable code, or for
 * exec, kills only that, and the SIGCHLD that an exec brings about goes to it too. */
static void fetch_plan(void *context) {
  Errand *errand = context;
  Plan *plan = errand->plan;
  end_with_parent();
  leave_no_trace();
  refuse(plan, "the system does not let it change its code");
  if (sys(mprotect, errand->request.code, page_bytes(), PROT_READ | PROT_WRITE | PROT_EXEC)) return;

  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) sys(close, fd);
  long planner = sys(pipe2, errand->pipe, 0);
  refuse(plan, PLANNER_NAME " could not be run");
  if (planner == 0) planner = cpu_clone(SIGCHLD, NULL, become_planner, errand);
  if (planner <= 0) return;
  sys(close, errand->pipe[1]);
  if (!read_whole(errand->pipe[0], plan, sizeof *plan) || plan->version != PLAN_VERSION)
    refuse(plan, PLANNER_NAME " is not installed beside the recorder, or has failed");
  sys(close, errand->pipe[0]);
  sys(wait4, planner, NULL, 0, NULL); /* It fails, but only once the planner is gone. */
}

const char *planner_ask(PlanRequest request, Plan *plan) {
  if (proc_child_namespace("/proc/self/") == NAMESPACE_OTHER)
    return "it is about to start a new pid namespace";
  refuse(plan, "it cannot start a process");
  long helper = cpu_clone(CLONE_UNTRACED, NULL, fetch_plan, &(Errand){request, plan, {0}});
  int status = 0;
  /* A filter may fail the call, and the helper then still writes to the plan. */
  if (helper > 0 && sys(wait4, helper, &status, __WCLONE, NULL) != helper)
    return "it cannot wait for a process";
  if (status && !plan->refusal[0]) return PLANNER_NAME " was interrupted";
  plan->refusal[REFUSAL_BYTES - 1] = '\0';
  return plan->refusal[0] ? plan->refusal : NULL;
}
