#include "common/pause/bans.h"

#include "common/finish/finish.h"
#include "common/os/compiler.h"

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
                                     __NR_wait4,           __NR_rt_sigaction, __NR_rt_sigreturn,
                                     __NR_geteuid,         __NR_exit,         __NR_pipe2};
static const int finishing_calls[] = {FINISHING_CALLS};
static const int unlocking_calls[] = {__NR_mlock, __NR_mlock2, __NR_mremap, __NR_munlock,
                                      __NR_read};

SandboxBans bans_of_filter(FilterTest *may_punish, const void *filter) {
  SandboxBans bans = 0;
  if (may_punish(filter, recording_calls, COUNT_OF(recording_calls)))
    bans = SANDBOX_NO_RECORDING | SANDBOX_NO_HELPERS;
  else if (may_punish(filter, scanning_calls, COUNT_OF(scanning_calls)))
    bans = SANDBOX_NO_HELPERS;
  if (may_punish(filter, finishing_calls, COUNT_OF(finishing_calls))) bans |= SANDBOX_NO_FINISHING;
  if (may_punish(filter, unlocking_calls, COUNT_OF(unlocking_calls))) bans |= SANDBOX_NO_UNLOCKING;
  if (may_punish(filter, &(int){__NR_shmctl}, 1)) bans |= SANDBOX_NO_SHMCTL;
  if (may_punish(filter, &(int){__NR_dup3}, 1)) bans |= SANDBOX_NO_SEGMENTS;
  return bans;
}
