/* The ways out of a process that the recorder gets to see. */
#include "host/host.h"
#include "lifecycle/ending.h"
#include "lifecycle/exit_handlers.h"
#include "lifecycle/start.h"

EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *module) { // NOLINT
  image_ensure_started();
  exit_handlers_register();
  return real.__cxa_atexit(function, argument, module);
}

EXPORT int on_exit(void (*function)(int, void *), void *argument) {
  image_ensure_started();
  exit_handlers_register();
  return real.on_exit(function, argument);
}

EXPORT void _exit(int status) {
  image_ensure_started();
  image_exit(status, false);
  real._exit(status);
  __builtin_unreachable();
}

EXPORT void _Exit(int status) { _exit(status); }

static void prepare_quick_exit(int status) {
  image_ensure_started();
  exit_handlers_expect_quick_exit(status);
}

EXPORT_AS(versioned_quick_exit, "quick_exit@@" QUICK_EXIT_VERSION);
EXPORT void versioned_quick_exit(int status) {
  prepare_quick_exit(status);
  real.quick_exit(status);
}

EXPORT_AS(versioned_old_quick_exit, "quick_exit@" QUICK_EXIT_OLD_VERSION);
EXPORT void versioned_old_quick_exit(int status) {
  prepare_quick_exit(status);
  real.old_quick_exit(status);
}

/* The parent leaves by the C library's own _exit, which no hook sees. */
EXPORT int daemon(int keep_directory, int keep_streams) {
  image_ensure_started();
  exit_handlers_expect_exit_after_fork(true);
  int result = real.daemon(keep_directory, keep_streams);
  exit_handlers_expect_exit_after_fork(false);
  return result;
}
