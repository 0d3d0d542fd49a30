#include "lifecycle/go_exit.h"

#include "code_cpu.h"
#include "common/os/filter.h"
#include "common/os/sys.h"
#include "host/dynamic.h"
#include "host/exports.h"
#include "lifecycle/ending.h"
#include "scan_cpu.h"
#include "stack/runtimes.h"
#include "state/image.h"

#include <string.h>
#include <sys/prctl.h>

enum { STACK_BYTES = 256 << 10 };

static bool was_filtered;
static unsigned first_filters;

typedef struct {
  int status;
  uintptr_t return_address, bp;
} GoExit;

/* A panic, a fatal error and a signal also end in runtime.exit, and stay sudden ends. */
static bool is_normal(const GoExit *exit) {
  const char *caller = runtimes_go_function(exit->return_address - 1).name;
  if (strcmp(caller, "runtime.exit") == 0) /* The wrapper between Go's two ABIs. */
    caller = runtimes_go_function(((const FrameRecord *)exit->bp)->return_address - 1).name;
  return strcmp(caller, "runtime.main") == 0 || strcmp(caller, "syscall.Exit") == 0;
}

/* Go installs seccomp filters by its own system calls, so what they punish is not known. */
static bool has_added_filter(void) {
  return sys(prctl, PR_GET_SECCOMP) > 0 && (!was_filtered || filter_count() != first_filters);
}

static void end_recording(void *context) {
  const GoExit *exit = context;
  if (is_normal(exit) && !has_added_filter()) image_exit(exit->status, true);
}

/* Only a few hundred bytes of the goroutine's stack are left, so this calls next to nothing. Go's
 * handlers would not know the other stack. Of two threads that exit, the first has its way. */
static void on_go_exit(int status, uintptr_t return_address, uintptr_t bp) {
  static atomic_flag taken = ATOMIC_FLAG_INIT;
  if (this_process.recording && sys(getpid) == this_image.pid) {
    sys_block_signals();
    while (atomic_flag_test_and_set(&taken)) sys(nanosleep, &((struct timespec){.tv_sec = 1}));
    char *stack = sys_map_anonymous(STACK_BYTES);
    if (stack)
      cpu_call_on_stack(&(GoExit){status, return_address, bp}, end_recording, stack + STACK_BYTES);
  }
  sys(exit_group, status);
}

void go_exit_install(void) {
  if (!go_module_count) return;
  was_filtered = sys(prctl, PR_GET_SECCOMP) > 0;
  first_filters = was_filtered ? filter_count() : 0;
  uintptr_t in_go = (uintptr_t)dynamic_symbol(_r_debug.r_map, GO_CGO_EXPORT);
  GoFunction exit = runtimes_go_function_named(in_go, "runtime.exit");
  uint8_t patch[GO_EXIT_PATCH_BYTES];
  if (exit.end - exit.start >= sizeof patch &&
      cpu_go_exit_patch((const uint8_t *)exit.start, on_go_exit, patch))
    exports_overwrite((void *)exit.start, patch, sizeof patch);
}
