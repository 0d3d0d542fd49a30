#include "os/helper.h"

#include "common/os/sys.h"
#include "os/lock.h"
#include "scan_cpu.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  void (*job)(void *);
  void *context;
} Errand;

static void run_errand(void *argument) {
  const Errand *errand = argument;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) sys(close, fd);
  errand->job(errand->context);
}

bool helper_run(void (*job)(void *), void *context) {
  shield_begin();
  long helper =
      cpu_clone(CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, NULL, run_errand, &(Errand){job, context});
  if (helper > 0) sys(wait4, helper, NULL, __WCLONE, NULL);
  shield_end();
  return helper > 0;
}
