#include "hooks/launch.h"

#include "common/os/sys.h"
#include "common/settings/obstacle.h"
#include "common/settings/settings.h"
#include "events/events.h"
#include "file/descriptors.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/sandbox.h"

/* It judges by the real user, with no capabilities unless that is root, as the child will be. */
static bool may_use(const char *path, int how) {
  return !after_prefix(path, HANDED_PREFIX) && sys(faccessat, AT_FDCWD, path, how) == 0;
}

static bool hand_directory_on(HandedPaths *handed) {
  int fd = descriptors_hand_on();
  if (fd < 0) return false;
  Text directory = TEXT_IN(handed->directory);
  text_add(&directory, HANDED_PREFIX);
  text_add_number(&directory, (uint64_t)fd, 10);
  Text library = TEXT_IN(handed->library);
  text_add(&library, handed->directory);
  text_add(&library, "/" RECORDER_COPY);
  return true;
}

/* After a change of root or user, the loader would complain of a library that it cannot read. */
EnvironmentPlan launch_plan(HandedPaths *handed, char *const *environment, bool wanted) {
  if (!wanted || sandbox_forbids_recording() || this_image.detached)
    return environment_plan(environment, NULL, settings.directory);
  const char *library = may_use(host.recorder_path, R_OK) ? host.recorder_path : NULL;
  if (library && may_use(settings.directory, W_OK | X_OK))
    return environment_plan(environment, library, settings.directory);
  if (!hand_directory_on(handed))
    return environment_plan(environment, this_image.joined ? NULL : library, settings.directory);
  if (!library && sys(faccessat, AT_FDCWD, handed->library, R_OK) == 0) library = handed->library;
  return environment_plan(environment, library, handed->directory);
}

void launch_prepare(Launch *launch, const char *name, bool search, char *const *environment) {
  image_ensure_started();
  *launch = (Launch){.plan = {.chosen = environment}};
  if (sandbox_forbids_recording() || this_image.detached) {
    launch->plan = launch_plan(&launch->handed, environment, false);
    return;
  }
  /* The real call is left to reject a bad pointer. */
  if (!settings.directory[0] || !sys_is_readable((uintptr_t)name)) return;
  const char *search_path = search ? variable_value(environ, "PATH") : "";
  launch->expected = program_find(name, search_path, launch->path, sizeof launch->path);
  if (launch->expected) launch->obstacle = obstacle_of(launch->path);
  launch->plan =
      launch_plan(&launch->handed, environment, !obstacle_forbids_preload(launch->obstacle));
}

void record_spawn(long pid, const char *program, Obstacle obstacle) {
  record_fact(RECORD_SPAWN, FIELDS(NUMBER(pid), text_field(program), NUMBER(obstacle)));
}
