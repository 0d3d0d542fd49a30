/* The environment that a new program needs in order to be recorded too. Nothing here allocates or
 * keeps state, so it is safe after vfork. */
#ifndef HEAPLEDGER_HOST_ENVIRONMENT_H
#define HEAPLEDGER_HOST_ENVIRONMENT_H

#include "common/os/text.h"

/* What to do about the environment that the program has chosen for its child. */
typedef struct {
  char *const *chosen;
  const char *library, *directory; /* The child's paths to them. No library: it is not recorded. */
  bool needs_settings;             /* Its HEAPLEDGER_* variables do not lead to this recording. */
  bool needs_preload;              /* Its LD_PRELOAD is not as `preload` requires. */
  bool needs_no_patch;             /* It would start the planner, but must not. */
  bool was_cleared;                /* The recorder was left out of it altogether. */
} EnvironmentPlan;

/* `chosen` may be NULL. The recorder goes first in LD_PRELOAD, ahead of any other allocator; or
 * with no `library`, is taken out. */
EnvironmentPlan environment_plan(char *const *chosen, const char *library, const char *directory);

static inline bool plan_changes(const EnvironmentPlan *plan) {
  return plan->needs_settings || plan->needs_preload || plan->needs_no_patch;
}

/* How many words of memory environment_build() needs; at least 1. */
size_t environment_words(const EnvironmentPlan *plan);
char *const *environment_build(const EnvironmentPlan *plan, char **memory);

/* A shell command that runs `command` with the planned environment; for system() and popen(). */
size_t environment_command_bytes(const EnvironmentPlan *plan, const char *command);
void environment_add_command(const EnvironmentPlan *plan, const char *command, Text *text);

/* If this program was meant to get none of our variables, removes them from `environ`. */
void environment_hide_injected(void);
/* Takes the recorder out of LD_PRELOAD in `environ`, in place. */
void environment_withdraw(void);

#endif
