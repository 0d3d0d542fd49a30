#include "state/sandbox.h"

#include "common/os/sys.h"

#include <stdatomic.h>

static _Atomic unsigned bans;

void sandbox_ban(SandboxBans added) {
  bans |= added;
  if (sandbox_forbids_unlocking()) sys_map_avoid_locking(false);
}

bool sandbox_forbids_recording(void) { return bans & SANDBOX_NO_RECORDING; }
bool sandbox_forbids_helpers(void) { return bans & SANDBOX_NO_HELPERS; }
bool sandbox_forbids_finishing(void) { return bans & SANDBOX_NO_FINISHING; }
bool sandbox_forbids_unlocking(void) {
  return bans & (SANDBOX_NO_UNLOCKING | SANDBOX_NO_RECORDING);
}
bool sandbox_forbids_shmctl(void) { return bans & SANDBOX_NO_SHMCTL; }
bool sandbox_forbids_segments(void) { return bans & SANDBOX_NO_SEGMENTS; }
