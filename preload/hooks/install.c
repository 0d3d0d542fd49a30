/* What is done once for each program, however many recordings it has. */
#include "hooks/install.h"

#include "common/os/clock.h"
#include "common/os/sys.h"
#include "hooks/allocators.h"
#include "hooks/lsan.h"
#include "hooks/operators.h"
#include "hooks/python.h"
#include "hooks/spawn.h"
#include "hooks/threads.h"
#include "host/bindings.h"
#include "host/environment.h"
#include "host/host.h"
#include "lifecycle/exit_handlers.h"
#include "lifecycle/go_exit.h"
#include "lifecycle/recording.h"
#include "lifecycle/start.h"
#include "state/image.h"
#include "state/internal.h"
#include "state/sandbox.h"
#include "state/warning.h"

#include <string.h>

bool hooks_install(void) {
  if (!host.is_late) warning_note_stderr(); /* Otherwise its output is not ours to write to. */
  bool is_understood = host_inspect();
  if (host.malloc_owner) allocators_divert_malloc();
  host_find_versions();
  if (!is_understood) {
    warn_once("not recording", "this C library's list of modules is not understood", 0);
    return false;
  }
  operators_install();
  allocators_install();
  pidfd_spawn_install();
  python_install();
  threads_install();
  lsan_install();
  bindings_list_hooks();
  clock_find_vdso();
  host_clear_loader_error();
  owners_install();
  sys(madvise, &this_process, sizeof this_process, MADV_WIPEONFORK);
  return true;
}

static void on_fork_in_child(void) {
  if (sandbox_forbids_recording() || image_is_caller())
    return;                                      /* An earlier handler has allocated. */
  memset(&this_process, 0, sizeof this_process); /* Emulators ignore MADV_WIPEONFORK. */
  image_start();
}

void hooks_finish_start(void) {
  static atomic_flag done = ATOMIC_FLAG_INIT;
  internal_begin();
  recording_describe_modules();
  if (!atomic_flag_test_and_set(&done)) {
    pthread_atfork(NULL, NULL, on_fork_in_child);
    exit_handlers_register();
    go_exit_install();
  }
  internal_end();
}

/* The first hook may be called from inside the loader or a registration of handlers, so the rest
 * waits until here. */
__attribute__((constructor)) static void on_load(void) {
  image_ensure_started();
  if (!host.is_late) environment_hide_injected();
  if (this_process.recording) hooks_finish_start();
}
