#include "control/twin.h"

#include "base/room.h"
#include "common/os/sys.h"
#include "common/pause/errand.h"
#include "common/pause/filters.h"
#include "common/pause/pause.h"
#include "common/pause/threads.h"
#include "control/errand_runner.h"
#include "control/tracer.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define TWIN_NAME "heapledger-twin"

enum { UNSHARE_DESCRIPTORS = 2 };
enum { LEAST_RESERVE_BYTES = 16 << 20, RESERVE_SHARE = 8 };
enum { LOOK_US = 10000, RETRY_US = 5000, END_POLL_US = 500 };
#define EXIT_PATIENCE_NS (2 * NS_PER_SECOND)
#define PATIENCE_NS (60 * NS_PER_SECOND)

typedef struct {
  Room *room;
  uint64_t reserve_bytes; /* For page tables, the scanner, and the process's own growth. */
  PauseRequest process;
  int process_memory; /* It stays with the address space that it was opened for. */
  int pid, inner_pid; /* Of the twin, or 0. */
  Pause *pause;       /* That of the twin, and then the second of the process. */
  uint64_t looked_at; /* In microseconds. */
  uint64_t signals_before;
} Guardian;

/* ---- Making it ------------------------------------------------------------------------------- */

static TwinVerdict permit(void *context, TwinCost cost) {
  Guardian *guardian = context;
  if (syscall(__NR_close_range, INT32_MAX, INT32_MAX, 0) != 0) return TWIN_OLD_KERNEL;
  if (!guardian->room) return TWIN_UNKNOWN_ROOM;
  uint64_t bytes = cost.forked_bytes + cost.copied_bytes;
  guardian->reserve_bytes = LEAST_RESERVE_BYTES + bytes / RESERVE_SHARE;
  bool fits = room_bytes(guardian->room) >= bytes + guardian->reserve_bytes;
  return fits && !room_is_committed(guardian->room) ? TWIN_USED : TWIN_NO_ROOM;
}

static long reap_by(Pause *pause, Thread *thread, int child) {
  return errand_system_call(pause, thread,
                            &(Call){SYS_wait4, {(uint64_t)child, 0, __WCLONE | WNOHANG}});
}

/* A filter may also just fail a call, and a twin that cannot be reaped must not be made. */
static bool filters_permit(Pause *pause, Thread *thread) {
  static const int needed[] = {SYS_clone, SYS_wait4, SYS_prctl, __NR_close_range};
  if (!thread->seccomp_mode) return true;
  return filters_judge(thread, needed, COUNT_OF(needed)) == FILTERS_ALLOW &&
         reap_by(pause, thread, thread->inner_tid) == -ECHILD &&
         !errand_system_call(pause, thread, &(Call){__NR_close_range, {INT32_MAX, INT32_MAX}});
}

/* After unshare(CLONE_NEWPID), the twin would be the namespace's first process, and its end. */
static bool forks_into_own_namespace(const Pause *pause, const Thread *thread) {
  char directory[PROC_PATH_BYTES];
  task_directory(pause, thread->tid, directory);
  return proc_child_namespace(directory) == NAMESPACE_SAME;
}

static bool is_thread_of(Pause *pause, int tid) {
  for (const Thread *thread = pause->threads; thread < threads_end(pause); thread++)
    if (thread->tid == tid) return true;
  return false;
}

/* In a container, this is the one way to learn our number for it. Returns 0 on failure. */
static int await_new_tracee(Pause *pause) {
  for (uint64_t deadline = pause_now() + PATIENCE_NS;;) {
    int pid = waitpid(-1, NULL, __WALL | WNOHANG);
    if (pid > 0 && !is_thread_of(pause, pid)) return pid;
    if (pid < 0 || (!pid && !pause_nap_until(deadline))) return 0;
  }
}

static void hold_twin(Guardian *guardian, const Pause *process, const Thread *parent) {
  Pause *pause = guardian->pause;
  pause->request = (PauseRequest){.pid = guardian->pid};
  pause->landmarks = process->landmarks;
  pause->thread_count = 1;
  pause->threads[0] = *parent;
  pause->threads[0].tid = guardian->pid;
}

static long twin_call(const Guardian *guardian, Call call) {
  return errand_system_call(guardian->pause, guardian->pause->threads, &call);
}

/* It starts with the process's own table of descriptors, so that none is ever duplicated. */
static TwinVerdict clone_by(Guardian *guardian, Pause *pause, Thread *thread) {
  guardian->signals_before = sys_block_signals();
  long inner_pid = errand_clone(pause, thread, CLONE_PTRACE | CLONE_FILES);
  if (inner_pid <= 0) {
    sys_set_blocked_signals(guardian->signals_before);
    return TWIN_REFUSED;
  }
  guardian->inner_pid = (int)inner_pid;
  guardian->pid = await_new_tracee(pause);
  if (!guardian->pid) return TWIN_REFUSED;
  hold_twin(guardian, pause, thread);
  Call drop_descriptors = {__NR_close_range, {0, UINT32_MAX, UNSHARE_DESCRIPTORS}};
  return twin_call(guardian, drop_descriptors) ? TWIN_REFUSED : TWIN_USED;
}

/* For `ps`, and for the kernel's choice should memory run out after all. The name goes into the red
 * zone of a stack pointer that lies among dead frames. */
static void mark_twin(const Guardian *guardian) {
  static const char MOST_EXPENDABLE[] = "1000";
  g_autofree char *path = g_strdup_printf("/proc/%d/oom_score_adj", guardian->pid);
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd >= 0) {
    sys_write_all(fd, MOST_EXPENDABLE, sizeof MOST_EXPENDABLE - 1);
    close(fd);
  }
  Stop stop;
  if (!cpu_read_stop(guardian->pid, &stop)) return;
  uint64_t name = stop.stack_pointer - sizeof TWIN_NAME;
  if (cpu_poke(guardian->pid, name, TWIN_NAME, sizeof TWIN_NAME))
    twin_call(guardian, (Call){SYS_prctl, {PR_SET_NAME, name}});
}

static TwinVerdict make(void *context, Pause *pause, char directory[PROC_PATH_BYTES]) {
  Guardian *guardian = context;
  Thread *thread = errand_runner_among(pause);
  if (!thread) return TWIN_NO_THREAD;
  if (!filters_permit(pause, thread)) return TWIN_FILTERED;
  if (!forks_into_own_namespace(pause, thread)) return TWIN_REFUSED;
  guardian->process = pause->request;
  task_directory(pause, thread->tid, directory);
  guardian->process_memory = proc_open(directory, "mem");
  TwinVerdict verdict = clone_by(guardian, pause, thread);
  if (verdict != TWIN_USED) return verdict;
  task_directory(guardian->pause, guardian->pid, directory);
  return TWIN_USED;
}

/* ---- While it is read ------------------------------------------------------------------------ */

static bool is_whole(void *context) {
  const Guardian *guardian = context;
  siginfo_t stop;
  return ptrace(PTRACE_GETSIGINFO, guardian->pid, 0, &stop) == 0;
}

/* An address that is not mapped is an error, but an address space that is gone has an end. */
static bool process_goes_on(const Guardian *guardian) {
  char byte;
  return pread(guardian->process_memory, &byte, sizeof byte, 0) != 0;
}

static bool may_go_on(void *context) {
  Guardian *guardian = context;
  uint64_t now = (uint64_t)g_get_monotonic_time();
  if (now - guardian->looked_at < LOOK_US) return true;
  if (!guardian->looked_at) mark_twin(guardian); /* Not before, which would add to the pause. */
  guardian->looked_at = now;
  return !tracer_is_called_off() && is_whole(guardian) && process_goes_on(guardian) &&
         room_bytes(guardian->room) >= guardian->reserve_bytes / 2;
}

/* ---- Ending it ------------------------------------------------------------------------------- */

/* It exits with 0, since a server that adopts a child which was killed takes that for a crash. It
 * is left a zombie that only its tracer can see. */
static void let_twin_exit(int pid) {
  for (uint64_t start = pause_now(); pause_now() - start < PATIENCE_NS; g_usleep(END_POLL_US)) {
    ptrace(PTRACE_CONT, pid, 0, 0);
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)pid, &end, __WALL | WEXITED | WNOHANG | WNOWAIT) != 0) return;
    if (end.si_pid && end.si_code != CLD_TRAPPED) return;
    if (pause_now() - start > EXIT_PATIENCE_NS) kill(pid, SIGKILL);
  }
}

static bool is_child_of_process(const Guardian *guardian) {
  g_autofree char *path = g_strdup_printf("/proc/%d/status", guardian->pid);
  g_autofree char *line = g_strdup_printf("\nPPid:\t%d\n", guardian->process.pid);
  g_autofree char *status = NULL;
  return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, line);
}

/* A pause would reap it at once, while a wait for clones in the process could still see that. */
static void forget_child_signal(void) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigtimedwait(&child, NULL, &(struct timespec){0});
}

/* Returns whether to try again. After PAUSE_TAKEN, the threads that were seized stay so. */
static bool reap_in_pause(const Guardian *guardian, bool goes_on) {
  Pause *pause = guardian->pause;
  pause->status = PAUSE_DONE;
  PauseStatus status = goes_on ? pause_again(pause) : pause_process(pause, &guardian->process);
  Thread *thread = status == PAUSE_DONE ? errand_runner_among(pause) : NULL;
  if (thread) {
    waitpid(guardian->pid, NULL, __WALL | WNOHANG);
    reap_by(pause, thread, guardian->inner_pid);
  }
  if (status != PAUSE_TAKEN) pause_release(pause);
  return status == PAUSE_TAKEN || (status == PAUSE_DONE && !thread);
}

static uint64_t have_twin_reaped(const Guardian *guardian) {
  enum { MOST_PAUSES = 20 }; /* For some thread to be on a stack of its own. */
  uint64_t paused = 0;
  uint64_t deadline = pause_now() + PATIENCE_NS;
  forget_child_signal();
  bool is_taken = false;
  for (int pauses = 0; pauses < MOST_PAUSES && is_child_of_process(guardian); pauses += !is_taken) {
    uint64_t start = pause_now();
    bool again = reap_in_pause(guardian, is_taken);
    is_taken = guardian->pause->status == PAUSE_TAKEN;
    if (!is_taken) paused += pause_now() - start;
    if (!again || start > deadline) break;
    g_usleep(RETRY_US);
  }
  return paused;
}

TwinMaker twin_maker_new(int pid) {
  Guardian *guardian = g_new(Guardian, 1);
  *guardian = (Guardian){room_find("/proc", pid), .process_memory = -1, .pause = g_new0(Pause, 1)};
  return (TwinMaker){permit, make, may_go_on, is_whole, guardian};
}

uint64_t twin_maker_finish(const TwinMaker *maker) {
  Guardian *guardian = maker->context;
  uint64_t paused = 0;
  if (guardian->pid) {
    let_twin_exit(guardian->pid);
    paused = have_twin_reaped(guardian);
  }
  if (guardian->inner_pid) sys_set_blocked_signals(guardian->signals_before);
  if (guardian->process_memory >= 0) close(guardian->process_memory);
  g_clear_pointer(&guardian->room, room_free);
  g_free(guardian->pause);
  g_free(guardian);
  return paused;
}

const char *why_no_twin(TwinVerdict verdict) {
  static const char *const reasons[] = {
      [TWIN_MOSTLY_SHARED] = "most of its memory is shared, or is left out of a fork",
      [TWIN_UNFIT_MEMORY] = "it has memory that a fork would disturb",
      [TWIN_NO_ROOM] = "its cgroup or the machine has no room for a copy of its memory",
      [TWIN_UNKNOWN_ROOM] = "the limits of its cgroup cannot be read from here",
      [TWIN_OLD_KERNEL] = "a short pause needs close_range(), from Linux 5.9",
      [TWIN_FILTERED] = "its seccomp filter may forbid a fork",
      [TWIN_NO_THREAD] = "its threads could not be stopped where one can fork",
      [TWIN_REFUSED] = "it could not fork",
      [TWIN_GIVEN_UP] = "its copy had to be given up, as when memory runs short"};
  return (size_t)verdict < G_N_ELEMENTS(reasons) ? reasons[verdict] : NULL;
}
