/* What exec and posix_spawn share: looking at the program that is about to run. */
#ifndef HEAPLEDGER_HOOKS_LAUNCH_H
#define HEAPLEDGER_HOOKS_LAUNCH_H

#include "common/format/container.h"
#include "common/format/records.h"
#include "common/settings/settings.h"
#include "host/environment.h"

/* Kept short of PATH_MAX for small stacks. A longer path is launched without a look at its file. */
enum { LAUNCH_PATH_BYTES = 512 };

/* The paths to a directory that is handed on as a descriptor, and to the recorder in it. */
typedef struct {
  char directory[sizeof HANDED_PREFIX "2147483647"];
  char library[sizeof HANDED_PREFIX "2147483647/" RECORDER_COPY];
} HandedPaths;

/* The plan may point into `handed`. Without `wanted`, it is for a child that is not recorded. */
EnvironmentPlan launch_plan(HandedPaths *handed, char *const *environment, bool wanted);

typedef struct {
  bool expected; /* The program is there and may be run. */
  Obstacle obstacle;
  EnvironmentPlan plan;
  HandedPaths handed;
  char path[LAUNCH_PATH_BYTES];
} Launch;

/* With `search`, a name without a slash is looked up in PATH. */
void launch_prepare(Launch *launch, const char *name, bool search, char *const *environment);

/* Notes in this image's trace that a child should have a trace of its own. */
void record_spawn(long pid, const char *program, Obstacle obstacle);

#endif
