/* The exec family. glibc's variants call each other directly, so each needs a hook. */
#include "common/os/sys.h"
#include "hooks/launch.h"
#include "host/host.h"
#include "lifecycle/ending.h"
#include "lifecycle/start.h"
#include "state/image.h"

#include <stdarg.h>
#include <string.h>

typedef enum { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_DIRECTORY } ExecKind;

typedef struct {
  ExecKind kind;
  const char *name;
  char *const *arguments;
  char *const *environment;
  int fd, flags;
} Exec;

static int call_real(const Exec *exec, char *const *environment) {
  switch (exec->kind) {
  case BY_PATH: return real.execve(exec->name, exec->arguments, environment);
  case BY_SEARCH: return real.execvpe(exec->name, exec->arguments, environment);
  case BY_DESCRIPTOR: return real.fexecve(exec->fd, exec->arguments, environment);
  default: /* The C library's execveat, where it has one, is this call and no more. */
    return (int)real.syscall(SYS_execveat, exec->fd, exec->name, exec->arguments, environment,
                             exec->flags);
  }
}

/* `program` is a path by which the file can be looked at. */
static int run_as(const Exec *exec, const char *program) {
  Launch launch;
  launch_prepare(&launch, program, exec->kind == BY_SEARCH, exec->environment);
  char *memory[environment_words(&launch.plan)];
  char *const *environment = environment_build(&launch.plan, memory);

  bool noted = launch.expected && this_process.recording;
  bool ends_image = noted && image_is_caller();
  if (ends_image)
    image_before_exec(launch.path, launch.obstacle);
  else if (noted)
    record_spawn(sys(getpid), launch.path, launch.obstacle);
  int result = call_real(exec, environment);
  if (ends_image) image_after_failed_exec();
  return result;
}

static int run(const Exec *exec) { return run_as(exec, exec->name); }

static int run_at(const Exec *exec, const char *name) {
  char path[LAUNCH_PATH_BYTES];
  Text text = TEXT_IN(path);
  if (name[0] != '/' && exec->fd != AT_FDCWD) {
    text_add(&text, "/proc/thread-self/fd/");
    text_add_number(&text, (unsigned)exec->fd, 10);
    text_add(&text, name[0] ? "/" : "");
  }
  text_add(&text, name);
  return run_as(exec, path);
}

/* For the variants that list their arguments. With `then_environment`, that follows the NULL. */
static int run_list(ExecKind kind, const char *name, const char *first, va_list rest,
                    bool then_environment) {
  size_t count = 0;
  va_list counted;
  va_copy(counted, rest);
  for (const char *argument = first; argument; argument = va_arg(counted, const char *)) count++;
  va_end(counted);

  char *arguments[count + 1];
  arguments[0] = (char *)first;
  for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, char *);
  char *const *environment = then_environment ? va_arg(rest, char *const *) : environ;
  return run(
      &(Exec){.kind = kind, .name = name, .arguments = arguments, .environment = environment});
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
  return run(
      &(Exec){.kind = BY_PATH, .name = path, .arguments = arguments, .environment = environment});
}

EXPORT int execv(const char *path, char *const arguments[]) {
  return run(
      &(Exec){.kind = BY_PATH, .name = path, .arguments = arguments, .environment = environ});
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[]) {
  return run(
      &(Exec){.kind = BY_SEARCH, .name = name, .arguments = arguments, .environment = environment});
}

EXPORT int execvp(const char *name, char *const arguments[]) {
  return run(
      &(Exec){.kind = BY_SEARCH, .name = name, .arguments = arguments, .environment = environ});
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
  return run_at(&(Exec){BY_DESCRIPTOR, NULL, arguments, environment, fd, 0}, "");
}

EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                    int flags) {
  return run_at(&(Exec){BY_DIRECTORY, path, arguments, environment, fd, flags}, path);
}

#define DEFINE_LIST_HOOK(function, kind, then_environment)                                         \
  EXPORT int function(const char *name, const char *first, ...) {                                  \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = run_list(kind, name, first, rest, then_environment);                              \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

DEFINE_LIST_HOOK(execl, BY_PATH, false)
DEFINE_LIST_HOOK(execle, BY_PATH, true)
DEFINE_LIST_HOOK(execlp, BY_SEARCH, false)
