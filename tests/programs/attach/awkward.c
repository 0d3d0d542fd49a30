/* Waits for the end of its input, in the state that its argument names. */
#include "../scans/pauses.h"
#include "seccomp_filter.h"

#include <dlfcn.h>
#include <signal.h>

static void wait_in_handler(int number) { be_paused(number == SIGUSR1, NULL); }

static void wait_with_loader_error(bool is_read) {
  REQUIRE(!dlopen("/no/such/plugin.so", RTLD_NOW));
  const char *message = is_read ? dlerror() : NULL;
  be_paused(1, NULL);
  message = message ?: dlerror();
  REQUIRE(message && strstr(message, "/no/such/plugin.so") == message);
  exit(0);
}

int main(int argc, char **argv) {
  const char *state = argv[argc - 1];
  if (strcmp(state, "handler") == 0) return signal(SIGUSR1, wait_in_handler), raise(SIGUSR1);
  if (strcmp(state, "deadly-filter") == 0) REQUIRE(punish_call(SYS_fallocate));
  if (strcmp(state, "mild-filter") == 0) REQUIRE(punish_call(SYS_reboot));
  if (strcmp(state, "private") == 0) prctl(PR_SET_DUMPABLE, 0);
  if (strstr(state, "dlerror")) wait_with_loader_error(strcmp(state, "read-dlerror") == 0);
  be_paused(1, argv);
  return 0;
}
