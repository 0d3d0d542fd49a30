#include "state/sandbox.h"

#include <stdatomic.h>

static _Atomic unsigned bans;

void sandbox_ban(SandboxBans added) { bans |= added; }

bool sandbox_forbids_recording(void) { return bans & SANDBOX_NO_RECORDING; }
bool sandbox_forbids_helpers(void) { return bans & SANDBOX_NO_HELPERS; }
bool sandbox_forbids_finishing(void) { return bans & SANDBOX_NO_FINISHING; }
