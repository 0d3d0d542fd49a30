#include "lifecycle/start.h"

#include "common/settings/settings.h"
#include "host/host.h"
#include "host/loader.h"
#include "lifecycle/recording.h"
#include "state/internal.h"
#include "state/sandbox.h"
#include "state/warning.h"

static bool installed, works; /* By this process, or one that it was forked from. */

bool image_install(void) {
  if (!installed) works = hooks_install();
  installed = true;
  return works;
}

/* A recorder that came late waits for its orders. */
static void start_program(void) {
  if (host_find_lateness() || !image_install()) return;
  const char *bad = settings_read(environ ?: host.first_environment, host.arguments[0] ?: "");
  if (bad) warn_once("not recording: this variable's value is not understood", bad, 0);
  Trouble trouble = bad ? (Trouble){0} : recording_start();
  if (trouble.cause) warn_of_trouble("not recording", trouble);
}

static void start_child(void) {
  loader_after_fork();
  recording_continue_in_child();
}

/* No other thread exists yet: pthread_create is a hook too. */
void image_start(void) {
  if (sandbox_forbids_recording()) this_process.started = true;
  if (this_thread.internal || this_process.started) return;
  internal_begin();
  this_process.started = true;
  if (installed)
    start_child();
  else
    start_program();
  internal_end();
}
