#include "host/seccomp_filter.h"

#include "common/finish/finish.h"
#include "common/os/sys.h"
#include "state/lock.h"
#include "state/state.h"

#include <linux/seccomp.h>
#include <string.h>

static const int recording_calls[] = {
    __NR_clock_gettime, __NR_close,      __NR_faccessat,      __NR_fallocate,       __NR_fchmod,
    __NR_fcntl,         __NR_flock,      __NR_fstat,          __NR_fstatfs,         __NR_ftruncate,
    __NR_futex,         __NR_getcwd,     __NR_geteuid,        __NR_getgid,          __NR_getpid,
    __NR_getppid,       __NR_gettid,     __NR_getuid,         __NR_getxattr,        __NR_lseek,
    __NR_madvise,       __NR_mkdirat,    __NR_mmap,           __NR_munmap,          __NR_nanosleep,
    __NR_newfstatat,    __NR_openat,     __NR_prctl,          __NR_pread64,         __NR_prlimit64,
    __NR_pwrite64,      __NR_readlinkat, __NR_rt_sigprocmask, __NR_rt_sigtimedwait, __NR_tgkill,
    __NR_unlinkat,      __NR_write,      __NR_fchownat,       __NR_mprotect};
/* The scanner finds out by itself whether it may call ptrace. */
static const int scanning_calls[] = {__NR_clock_nanosleep, __NR_clone,        __NR_getdents64,
                                     __NR_mincore,         __NR_read,         __NR_sigaltstack,
                                     __NR_wait4,           __NR_rt_sigaction, __NR_rt_sigreturn};
static const int finishing_calls[] = {FINISHING_CALLS};
static const int unlocking_calls[] = {__NR_mlock, __NR_mlock2, __NR_mremap, __NR_munlock,
                                      __NR_read};

/* What the filter's accumulator may hold, as a set. A call's arguments are not known. */
enum { HOLDS_NUMBER = 1, HOLDS_ARCH = 2, HOLDS_UNKNOWN = 4 };

static bool punishes(struct sock_filter step) {
  uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;
  return BPF_RVAL(step.code) != BPF_K || action == SECCOMP_RET_KILL_PROCESS ||
         action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP;
}

static bool holds_true(struct sock_filter jump, uint32_t value) {
  switch (BPF_OP(jump.code)) {
  case BPF_JEQ: return value == jump.k;
  case BPF_JGT: return value > jump.k;
  case BPF_JGE: return value >= jump.k;
  default: return value & jump.k;
  }
}

static uint8_t after_step(struct sock_filter step, uint8_t held) {
  bool changes = BPF_CLASS(step.code) == BPF_LD || BPF_CLASS(step.code) == BPF_ALU ||
                 step.code == (BPF_MISC | BPF_TXA);
  if (step.code != (BPF_LD | BPF_W | BPF_ABS)) return changes ? HOLDS_UNKNOWN : held;
  if (step.k == offsetof(struct seccomp_data, nr)) return HOLDS_NUMBER;
  return step.k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCH : HOLDS_UNKNOWN;
}

/* `next` is what is known at the step after `jump`, and at those further on. */
static void follow_jump(struct sock_filter jump, uint8_t held, int number, uint8_t *next) {
  if (BPF_SRC(jump.code) != BPF_K || held & HOLDS_UNKNOWN) {
    next[jump.jt] |= held;
    next[jump.jf] |= held;
    return;
  }
  next[holds_true(jump, (uint32_t)number) ? jump.jt : jump.jf] |= held & HOLDS_NUMBER;
  next[holds_true(jump, ARCH_AUDIT_NUMBER) ? jump.jt : jump.jf] |= held & HOLDS_ARCH;
}

/* Follows every path that the call could take. Jumps only go forwards, so one pass does it. */
static bool may_punish(const struct sock_fprog *filter, int number) {
  static uint8_t known[BPF_MAXINSNS + UINT8_MAX + 1]; /* 0 for a step that is not reached. */
  memset(known, 0, sizeof known);
  known[0] = HOLDS_UNKNOWN;
  for (size_t i = 0; i < filter->len; i++) {
    struct sock_filter step = filter->filter[i];
    if (!known[i]) continue;
    if (BPF_CLASS(step.code) == BPF_RET && punishes(step)) return true;
    if (step.code == (BPF_JMP | BPF_JA))
      known[step.k < filter->len - i ? i + 1 + step.k : i] |= known[i];
    else if (BPF_CLASS(step.code) == BPF_JMP)
      follow_jump(step, known[i], number, &known[i + 1]);
    else if (BPF_CLASS(step.code) != BPF_RET)
      known[i + 1] |= after_step(step, known[i]);
  }
  return false;
}

static bool may_punish_any(const struct sock_fprog *filter, const int *numbers, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (may_punish(filter, numbers[i])) return true;
  return false;
}

/* Libraries probe for seccomp with filters that the kernel is sure to reject. */
static bool is_well_formed(const struct sock_fprog *filter) {
  return sys_is_readable((uintptr_t)filter) && filter->len > 0 && filter->len <= BPF_MAXINSNS &&
         sys_is_readable((uintptr_t)filter->filter) &&
         sys_is_readable((uintptr_t)&filter->filter[filter->len - 1]);
}

SandboxBans seccomp_filter_bans(const struct sock_fprog *filter) {
  static Lock lock;
  if (filter && !is_well_formed(filter)) return 0;
  SandboxBans bans = 0;
  lock_take(&lock);
  if (!filter || may_punish_any(filter, recording_calls, COUNT_OF(recording_calls)))
    bans = SANDBOX_NO_RECORDING | SANDBOX_NO_HELPERS;
  else if (may_punish_any(filter, scanning_calls, COUNT_OF(scanning_calls)))
    bans = SANDBOX_NO_HELPERS;
  if (!filter || may_punish_any(filter, finishing_calls, COUNT_OF(finishing_calls)))
    bans |= SANDBOX_NO_FINISHING;
  if (filter && may_punish_any(filter, unlocking_calls, COUNT_OF(unlocking_calls)))
    bans |= SANDBOX_NO_UNLOCKING;
  if (filter && may_punish_any(filter, &(int){__NR_shmctl}, 1)) bans |= SANDBOX_NO_SHMCTL;
  lock_release(&lock);
  return bans;
}
