#include "keeper/worker.h"

#include "base/chore.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/room.h"
#include "base/text.h"
#include "common/os/time_units.h"
#include "keeper/writers.h"
#include "replay/replay.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  URGENT_NICENESS = 1, /* Any less CPU time, and a busy program would outrun its keeper. */
  /* Tables past this share of the free memory go in files, whose pages the kernel can take back. */
  SHARE_OF_ROOM = 8,
  LEAST_ROOM_BYTES = 24 << 20, /* For all that is no table. */
  /* An exec leaves a moment in which nothing is recorded. */
  GATE_TRIES = 5,
  GATE_PAUSE_US = 4000,
  DISMISSAL_US = 100 * 1000,
};

/* The replay_spent_us() of the last worker that came to its end, in memory that all of them share.
 */
static int64_t own_replay_us, *replay_us = &own_replay_us;

static sigset_t child_signal(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  return set;
}

void workers_prepare(void) {
  sigset_t set = child_signal();
  void *page =
      mmap(NULL, sizeof *replay_us, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page != MAP_FAILED) replay_us = page;
  (void)signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &set, NULL);
  (void)!nice(URGENT_NICENESS);
  sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static void leave_unless_recording(void) {
  static Writers writers = {-1};
  for (int tries = 1; !writers_remain(&writers); tries++) {
    if (tries == GATE_TRIES) _exit(EXIT_FAILURE);
    g_usleep(GATE_PAUSE_US);
  }
}

static void offer_to_oom_killer(void) {
  static const char highest[] = "1000";
  int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  (void)!write(fd, highest, sizeof highest - 1);
  close(fd);
}

G_GNUC_NORETURN static void work(KeeperJob job, uint64_t keep, bool is_urgent) {
  if (!is_urgent) sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  threads_forgo();
  offer_to_oom_killer();
  uint64_t room = room_of_self("/proc");
  if (room < LEAST_ROOM_BYTES) _exit(EXIT_FAILURE);
  memory_limit_to(room / SHARE_OF_ROOM);
  files_set_gate(leave_unless_recording);
  GError *error = NULL;
  bool succeeded = job(".", keep, &error);
  if (error) fprintf(stderr, "heapledger: %s\n", text_safe(error->message));
  *replay_us = replay_spent_us();
  _exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

Worker worker_start(KeeperJob job, uint64_t keep, bool is_urgent) {
  while (waitpid(-1, NULL, WNOHANG) > 0) continue; /* Those that were dismissed. */
  pid_t keeper = getpid(), pid = fork();
  if (pid != 0) return (Worker){.pid = MAX(pid, 0)};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(EXIT_FAILURE);
  work(job, keep, is_urgent);
}

static bool reap(Worker *worker, int flags) {
  int status = 0;
  struct rusage usage;
  if (!worker->pid || wait4(worker->pid, &status, flags, &usage) <= 0) return !worker->pid;
  struct timeval user = usage.ru_utime, system = usage.ru_stime;
  *worker = (Worker){.succeeded = status == 0,
                     .cpu_us = (user.tv_sec + system.tv_sec) * G_USEC_PER_SEC + user.tv_usec +
                               system.tv_usec};
  worker->overhead_us = MAX(worker->cpu_us - *replay_us, 0);
  return true;
}

bool worker_await(Worker *worker, int64_t microseconds) {
  sigset_t set = child_signal();
  if (reap(worker, WNOHANG)) return true;
  sigtimedwait(
      &set, NULL,
      &(struct timespec){microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * NS_PER_US});
  return reap(worker, WNOHANG);
}

static void signal_end(const Worker *worker) {
  kill(worker->pid, SIGKILL);
  sched_setscheduler(worker->pid, SCHED_BATCH, &(struct sched_param){0}); /* If we may. */
}

void worker_kill(Worker *worker) {
  if (!worker->pid) return;
  signal_end(worker);
  reap(worker, 0);
}

void worker_dismiss(Worker *worker) {
  if (!worker->pid) return;
  signal_end(worker);
  if (!worker_await(worker, DISMISSAL_US)) *worker = (Worker){0};
}
