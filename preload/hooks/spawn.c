/* Starting children. glibc runs its own exec for these, which no hook sees. */
#include "common/os/sys.h"
#include "common/settings/settings.h"
#include "hooks/launch.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/sandbox.h"

/* The child starts its own trace. Noting it here shows when it could not. */
EXPORT pid_t fork(void) {
  image_ensure_started();
  pid_t child = real.fork();
  if (child > 0) record_spawn(child, "", OBSTACLE_NONE);
  return child;
}

static int spawn(bool search, pid_t *result, const char *name,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[]) {
  Launch launch;
  launch_prepare(&launch, name, search, environment);
  char *memory[environment_words(&launch.plan)];
  pid_t child = 0;
  int error = (search ? real.posix_spawnp : real.posix_spawn)(
      &child, name, actions, attributes, arguments, environment_build(&launch.plan, memory));
  if (error) return error;
  record_spawn(child, launch.expected ? launch.path : name, launch.obstacle);
  if (result) *result = child;
  return 0;
}

#define DEFINE_SPAWN_HOOK(function, search)                                                        \
  EXPORT int function(pid_t *result, const char *name, const posix_spawn_file_actions_t *actions,  \
                      const posix_spawnattr_t *attributes, char *const arguments[],                \
                      char *const environment[]) {                                                 \
    return spawn(search, result, name, actions, attributes, arguments, environment);               \
  }

DEFINE_SPAWN_HOOK(posix_spawn, false)
DEFINE_SPAWN_HOOK(posix_spawnp, true)

/* A shell gets `environ`, which other threads may be using. If that lacks what the recorder needs,
 * the command is made to set it. `text` has no memory if the command can stay as it is. */
static Text recorded_command(const char *command) {
  image_ensure_started();
  if (!command || !settings.directory[0]) return (Text){0};
  EnvironmentPlan plan = environment_plan(environ, !sandbox_forbids_recording());
  size_t bytes = plan_changes(&plan) ? environment_command_bytes(&plan, command) : 0;
  char *memory = bytes ? sys_map_anonymous(bytes) : NULL;
  if (!memory) return (Text){0};
  Text text = text_in(memory, bytes);
  environment_add_command(&plan, command, &text);
  return text;
}

static void release_command(Text text) {
  if (text.start) sys(munmap, text.start, text.capacity);
}

EXPORT int system(const char *command) {
  Text text = recorded_command(command);
  int status = real.system(text.start ?: command);
  release_command(text);
  return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
  Text text = recorded_command(command);
  FILE *pipe = real.popen(text.start ?: command, mode);
  release_command(text);
  return pipe;
}
