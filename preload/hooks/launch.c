#include "hooks/launch.h"

#include "common/os/sys.h"
#include "common/settings/obstacle.h"
#include "common/settings/settings.h"
#include "events/events.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/sandbox.h"

void launch_prepare(Launch *launch, const char *name, bool search, char *const *environment) {
  image_ensure_started();
  *launch = (Launch){.plan = {.chosen = environment}};
  if (sandbox_forbids_recording()) {
    launch->plan = environment_plan(environment, false);
    return;
  }
  /* The real call is left to reject a bad pointer. */
  if (!settings.directory[0] || !sys_is_readable((uintptr_t)name)) return;
  const char *search_path = search ? variable_value(environ, "PATH") : "";
  launch->expected = program_find(name, search_path, launch->path, sizeof launch->path);
  if (launch->expected) launch->obstacle = obstacle_of(launch->path);
  /* After a change of root or user, the loader would complain of a library that it cannot read. */
  bool can_preload = sys(faccessat, AT_FDCWD, host.recorder_path, R_OK) == 0;
  launch->plan =
      environment_plan(environment, can_preload && !obstacle_forbids_preload(launch->obstacle));
}

void record_spawn(long pid, const char *program, Obstacle obstacle) {
  record_fact(RECORD_SPAWN, FIELDS(NUMBER(pid), text_field(program), NUMBER(obstacle)));
}
