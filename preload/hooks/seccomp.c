/* prctl and syscall, through which programs install seccomp filters, and make some other calls. */
#include "hooks/seccomp.h"
#include "file/descriptors.h"
#include "hooks/descriptors.h"
#include "host/seccomp_filter.h"
#include "stream/closing.h"

#include "host/host.h"
#include "lifecycle/self_scan.h"
#include "lifecycle/start.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

/* Call it before the filter is installed. */
static void expect_filter(const struct sock_fprog *filter) {
  if (sandbox_forbids_recording()) return;
  SandboxBans bans = seccomp_filter_bans(filter);
  sandbox_ban(bans & ~SANDBOX_NO_RECORDING);
  if (this_process.recording) scan_offer_finisher();
  if (!(bans & SANDBOX_NO_RECORDING)) return;
  if (this_process.recording) image_stop((Trouble){.cause = STOP_SANDBOXED});
  for (FileKind kind = 0; kind < FILE_KINDS; kind++) descriptor_drop(kind);
  sandbox_ban(bans);
}

static void expect_mode(bool strict, bool filtered, uintptr_t filter) {
  image_ensure_started();
  if (strict || (filtered && filter)) expect_filter(strict ? NULL : (const void *)filter);
}

void seccomp_inspect_prctl(uintptr_t option, uintptr_t mode, uintptr_t filter) {
  if ((int)option == PR_SET_SECCOMP)
    expect_mode(mode == SECCOMP_MODE_STRICT, mode == SECCOMP_MODE_FILTER, filter);
}

/* The C library's execve and mlockall are these calls and no more, so their hooks can stand in. */
static long execve_by_number(long number, const char *path, char *const *arguments,
                             char *const *environment) {
  (void)number;
  return execve(path, arguments, environment);
}

static long mlockall_by_number(long number, int flags) {
  (void)number;
  return mlockall(flags);
}

/* It jumps to the real function, since a raw clone or vfork could not return through a wrapper. */
__attribute__((used)) void *inspect_syscall(long number, uintptr_t first, uintptr_t second,
                                            uintptr_t third) {
  if (!real.syscall) image_ensure_started();
  if (number == SYS_execve) return execve_by_number;
  if (number == SYS_mlockall) return mlockall_by_number;
  if (is_renumbering_call(number)) return renumber_by_number;
  if (number == SYS_prctl) seccomp_inspect_prctl(first, second, third);
  /* libseccomp probes with flags that strict mode rejects. */
  if (number == SYS_seccomp)
    expect_mode((unsigned)first == SECCOMP_SET_MODE_STRICT && !(unsigned)second && !third,
                (unsigned)first == SECCOMP_SET_MODE_FILTER, third);
  return real.syscall;
}

ARCH_INSPECTING_HOOK(syscall, inspect_syscall);
