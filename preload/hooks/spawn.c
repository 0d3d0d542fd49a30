/* Starting children. glibc runs its own exec for these, which no hook sees. */
#include "hooks/spawn.h"

#include "common/os/sys.h"
#include "common/settings/settings.h"
#include "hooks/launch.h"
#include "host/exports.h"
#include "host/host.h"
#include "lifecycle/start.h"

#include <errno.h>
#include <paths.h>

/* The child starts its own trace. Noting it here shows when it could not. */
EXPORT pid_t fork(void) {
  image_ensure_started();
  pid_t child = real.fork();
  if (child > 0) record_spawn(child, "", OBSTACLE_NONE);
  return child;
}

typedef __typeof__(posix_spawn) Spawn;

static struct {
  Spawn *spawn, *spawnp;
  pid_t (*getpid)(int fd);
} pidfd;

typedef enum { SEARCHES_PATH = 1, GIVES_PIDFD = 2 } SpawnKind;

/* It reads /proc, which may be missing. */
static pid_t pid_of(int fd) {
  int error = errno;
  pid_t pid = pidfd.getpid(fd);
  errno = error;
  return pid;
}

/* `function` is read once the recorder has started. */
static int spawn(Spawn *const *function, SpawnKind kind, int *result, const char *name,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[]) {
  Launch launch;
  launch_prepare(&launch, name, kind & SEARCHES_PATH, environment);
  char *memory[environment_words(&launch.plan)];
  pid_t unwanted;
  if (!result && !(kind & GIVES_PIDFD)) result = &unwanted;
  int error = (*function)(result, name, actions, attributes, arguments,
                          environment_build(&launch.plan, memory));
  if (error || !result || !this_process.recording) return error;
  pid_t child = kind & GIVES_PIDFD ? pid_of(*result) : *result;
  if (child > 0) record_spawn(child, launch.expected ? launch.path : name, launch.obstacle);
  return 0;
}

#define DEFINE_SPAWN_HOOK(hook, function, kind)                                                    \
  int hook(int *result, const char *name, const posix_spawn_file_actions_t *actions,               \
           const posix_spawnattr_t *attributes, char *const arguments[],                           \
           char *const environment[]) {                                                            \
    return spawn(&(function), kind, result, name, actions, attributes, arguments, environment);    \
  }

#define DEFINE_BOTH_VERSIONS(name, kind)                                                           \
  EXPORT_AS(versioned_##name, #name "@@" SPAWN_VERSION);                                           \
  IF_SPAWN_HAS_OLD_VERSION(EXPORT_AS(versioned_old_##name, #name "@" SPAWN_OLD_VERSION);)          \
  EXPORT DEFINE_SPAWN_HOOK(versioned_##name, real.name, kind)                                      \
  EXPORT DEFINE_SPAWN_HOOK(versioned_old_##name, real.old_##name, kind)

// clang-format off
DEFINE_BOTH_VERSIONS(posix_spawn, 0)
DEFINE_BOTH_VERSIONS(posix_spawnp, SEARCHES_PATH)
static DEFINE_SPAWN_HOOK(hook_pidfd_spawn, pidfd.spawn, GIVES_PIDFD)
static DEFINE_SPAWN_HOOK(hook_pidfd_spawnp, pidfd.spawnp, GIVES_PIDFD | SEARCHES_PATH)

void pidfd_spawn_install(void) {
  // clang-format on
  if (host.obstacle || !(pidfd.getpid = host_next("pidfd_getpid"))) return;
  if ((pidfd.spawn = host_next("pidfd_spawn"))) exports_divert(pidfd.spawn, hook_pidfd_spawn);
  if ((pidfd.spawnp = host_next("pidfd_spawnp"))) exports_divert(pidfd.spawnp, hook_pidfd_spawnp);
}

/* A shell gets `environ`, which other threads may be using. If that lacks what the recorder needs,
 * the command is made to set it. `text` has no memory if the command can stay as it is. */
static Text recorded_command(const char *command) {
  image_ensure_started();
  if (!command || !settings.directory[0]) return (Text){0};
  HandedPaths handed;
  EnvironmentPlan plan = launch_plan(&handed, environ, true);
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

/* glibc keeps the shell's pid to itself. */
static void record_shell(void) {
  if (this_process.recording) record_spawn(0, _PATH_BSHELL, OBSTACLE_NONE);
}

EXPORT int system(const char *command) {
  Text text = recorded_command(command);
  if (command) record_shell();
  int status = real.system(text.start ?: command);
  release_command(text);
  return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
  Text text = recorded_command(command);
  FILE *pipe = real.popen(text.start ?: command, mode);
  release_command(text);
  if (pipe) record_shell();
  return pipe;
}
