#include "control/tracer.h"

#include "common/os/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_NS = 100 * NS_PER_MS, POINTLESS_LOOKS = 30 };

typedef struct {
  bool done;
  max_align_t result[];
} Shared;

/* A handler, unlike death by a signal, never comes in the middle of a write to a file. */
static void leave(int signal) { _exit(signal); }

static void be_tracer(const TracerJob *job, Shared *shared, pid_t parent) {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGTERM);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = leave}, NULL);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() == parent) {
    job->run(job->context, shared->result);
    shared->done = true;
  }
  _exit(EXIT_SUCCESS);
}

static sigset_t awaited_signals(void) {
  static const int FATAL[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  struct sigaction current;
  for (size_t i = 0; i < COUNT_OF(FATAL); i++)
    if (sigaction(FATAL[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
      sigaddset(&signals, FATAL[i]);
  return signals;
}

/* Before Linux 5.7, a tracer that reads /proc and an exec that waits for it block each other, and
 * only SIGKILL parts them. */
static void await_tracer(const TracerJob *job, pid_t tracer, const sigset_t *signals) {
  int fatal = 0;
  for (int pointless = 0; waitpid(tracer, NULL, WNOHANG) == 0;) {
    int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = LOOK_NS});
    if (signal > 0 && signal != SIGCHLD) {
      fatal = signal;
      kill(tracer, SIGTERM);
    }
    pointless = job->is_pointless(job->context) ? pointless + 1 : 0;
    if (pointless > POINTLESS_LOOKS) kill(tracer, SIGKILL);
  }
  if (fatal) raise(fatal);
}

int tracer_run(const TracerJob *job) {
  size_t bytes = sizeof(Shared) + job->result_bytes;
  Shared *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return errno;
  sigset_t signals = awaited_signals();
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  pid_t parent = getpid();
  pid_t tracer = fork();
  if (tracer == 0) be_tracer(job, shared, parent);
  int cause = tracer < 0 ? errno : ECANCELED;
  if (tracer > 0) await_tracer(job, tracer, &signals);
  sigprocmask(SIG_SETMASK, &before, NULL);
  if (shared->done) cause = 0;
  memcpy(job->result, shared->result, job->result_bytes);
  munmap(shared, bytes);
  return cause;
}

bool tracer_is_called_off(void) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM);
}
