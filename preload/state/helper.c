#include "state/helper.h"

#include "common/os/sys.h"
#include "scan_cpu.h"
#include "state/lock.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  void (*job)(void *);
  void *context;
} HelperJob;

static void run_job(void *argument) {
  const HelperJob *given = argument;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) sys(close, fd);
  given->job(given->context);
}

bool helper_run(void (*job)(void *), void *context) {
  shield_begin();
  long helper =
      cpu_clone(CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, NULL, run_job, &(HelperJob){job, context});
  if (helper > 0) sys(wait4, helper, NULL, __WCLONE, NULL);
  shield_end();
  return helper > 0;
}
