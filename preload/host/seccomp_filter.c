#include "host/seccomp_filter.h"

#include "common/os/filter.h"
#include "common/os/sys.h"
#include "state/lock.h"
#include "state/state.h"

/* Libraries probe for seccomp with filters that the kernel is sure to reject. */
static bool is_well_formed(const struct sock_fprog *filter) {
  return sys_is_readable((uintptr_t)filter) && filter->len > 0 && filter->len <= BPF_MAXINSNS &&
         sys_is_readable((uintptr_t)filter->filter) &&
         sys_is_readable((uintptr_t)&filter->filter[filter->len - 1]);
}

static bool may_punish(const void *filter, const int *numbers, size_t count) {
  return filter_may_punish(filter, numbers, count);
}

SandboxBans seccomp_filter_bans(const struct sock_fprog *filter) {
  static Lock lock;
  if (!filter) return SANDBOX_NO_RECORDING | SANDBOX_NO_HELPERS | SANDBOX_NO_FINISHING;
  if (!is_well_formed(filter)) return 0;
  lock_take(&lock);
  SandboxBans bans = bans_of_filter(may_punish, filter);
  lock_release(&lock);
  return bans;
}
