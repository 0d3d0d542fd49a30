#include "lifecycle/exit_handlers.h"

#include "host/host.h"
#include "lifecycle/ending.h"
#include "lifecycle/own_suppressions.h"
#include "lifecycle/start.h"
#include "state/internal.h"

static int quick_exit_status;

static void on_orderly_exit(int status, void *unused) {
  (void)unused;
  image_ensure_started();
  own_suppressions_finish();
  image_exit(status, true);
}

/* A recorder that came late would have its handler run before the program's. One that is registered
 * while the destructors run comes after them all. */
__attribute__((destructor)) static void on_unload(void) {
  if (host.is_late && this_process.recording) real.on_exit(on_orderly_exit, NULL);
}

static void on_quick_exit(void) { image_exit(quick_exit_status, false); }

static void on_fork_in_parent(void) {
  if (this_thread.exits_after_fork) image_exit(0, false);
}

void exit_handlers_expect_quick_exit(int status) { quick_exit_status = status; }

void exit_handlers_expect_exit_after_fork(bool expected) {
  this_thread.exits_after_fork = expected;
  if (!expected) image_after_failed_exit();
}

void exit_handlers_register(void) {
  static atomic_flag registered = ATOMIC_FLAG_INIT;
  if (!this_process.recording || atomic_flag_test_and_set(&registered)) return;
  internal_begin();
  if (!host.is_late) real.on_exit(on_orderly_exit, NULL);
  (void)at_quick_exit(on_quick_exit);
  pthread_atfork(NULL, on_fork_in_parent, NULL);
  internal_end();
}
