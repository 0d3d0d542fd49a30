/* Calls after which the process may no longer be able to open the recording by name. */
#include "common/os/clock.h"
#include "file/descriptors.h"
#include "host/host.h"
#include "lifecycle/start.h"

static void keep_access(void) {
  image_ensure_started();
  if (this_process.recording) descriptors_expect_confinement();
}

static void before_becoming(uid_t user) {
  image_ensure_started();
  if (user == (uid_t)-1 || user == geteuid()) return;
  keep_access();
  if (this_process.recording && geteuid() == 0) descriptors_admit(user, host.recorder_path);
}

EXPORT int setuid(uid_t user) {
  before_becoming(user);
  return real.setuid(user);
}

EXPORT int seteuid(uid_t effective) {
  before_becoming(effective);
  return real.seteuid(effective);
}

EXPORT int setreuid(uid_t actual, uid_t effective) {
  before_becoming(effective);
  return real.setreuid(actual, effective);
}

EXPORT int setresuid(uid_t actual, uid_t effective, uid_t saved) {
  before_becoming(effective);
  return real.setresuid(actual, effective, saved);
}

EXPORT int chroot(const char *path) {
  keep_access();
  return real.chroot(path);
}

EXPORT int unshare(int flags) {
  keep_access();
  return real.unshare(flags);
}

EXPORT int setns(int fd, int kind) {
  keep_access();
  int result = real.setns(fd, kind);
  clock_find_coarse();
  return result;
}
