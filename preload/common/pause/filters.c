#include "common/pause/filters.h"

#include "common/os/filter.h"
#include "common/os/sys.h"

#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

static bool shares_our_mounts(const Thread *thread) {
  char path[PROC_PATH_BYTES];
  Text text = TEXT_IN(path);
  text_add(&text, "/proc/");
  text_add_number(&text, (uint64_t)thread->tid, 10);
  text_add(&text, "/ns/mnt");
  struct stat ours = {0};
  struct stat its = {0};
  return !sys(newfstatat, AT_FDCWD, "/proc/self/ns/mnt", &ours, 0) &&
         !sys(newfstatat, AT_FDCWD, path, &its, 0) && ours.st_ino == its.st_ino;
}

/* Inside a container, everything has the container's filter, and nothing can read it. It lets us
 * use ptrace, and the thread has added none. */
static bool has_only_our_filters(const Thread *thread) {
  return thread->seccomp_filters && thread->seccomp_filters == filter_count() &&
         shares_our_mounts(thread);
}

FilterVerdict filters_judge(const Thread *thread, const int *numbers, size_t count) {
  static struct sock_filter steps[BPF_MAXINSNS];
  if (thread->seccomp_mode != SECCOMP_MODE_FILTER)
    return thread->seccomp_mode == SECCOMP_MODE_DISABLED ? FILTERS_ALLOW : FILTERS_PUNISH;
  for (long index = 0;; index++) {
    long length = sys(ptrace, PTRACE_SECCOMP_GET_FILTER, thread->tid, index, steps);
    if (length == -ENOENT) return FILTERS_ALLOW;
    if (length < 0) return has_only_our_filters(thread) ? FILTERS_ALLOW : FILTERS_UNREADABLE;
    if (filter_may_punish(&(struct sock_fprog){(unsigned short)length, steps}, numbers, count))
      return FILTERS_PUNISH;
  }
}
