/* What `attach` and `detach` ask of the recorder in a running process, and its answer. */
#ifndef HEAPLEDGER_SETTINGS_CONTROL_H
#define HEAPLEDGER_SETTINGS_CONTROL_H

#include "common/settings/settings.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The recorder may be of another release than the command. A change here takes a new name. */
#define CONTROL_FUNCTION "heapledger_control_1"

typedef enum {
  CONTROL_ATTACH = 1, /* Implies CONTROL_RELEASE of a recording that has stopped. */
  CONTROL_STOP,       /* Ends the recording. Threads may still be inside its hooks. */
  CONTROL_RELEASE,    /* Gives back its memory and descriptors, and unbinds the hooks. */
} ControlKind;

enum { CONTROL_LIST_BYTES = 2 * PATH_MAX, CONTROL_TROUBLE_BYTES = 512 };

typedef struct {
  ControlKind kind;
  bool is_quiet; /* Each thread has been seen outside the recorder since the recording stopped. */
  bool locks_memory; /* It may have called mlockall(). */
  uint32_t bans;     /* SandboxBans, by the seccomp filters that the process has. */
  int directory; /* The recording's, if it is handed over; or else -1. The recorder closes it. */
  char library[PATH_MAX];              /* The recorder's file. It may be relative to that. */
  char variables[CONTROL_LIST_BYTES];  /* NAME=VALUE, each with its NUL, and one more NUL. */
  char arguments[CONTROL_LIST_BYTES];  /* The same. The program may have freed or overwritten its
                                          own. */
  char trouble[CONTROL_TROUBLE_BYTES]; /* The answer: empty, or why it could not be done. */
} Control;

typedef void ControlFunction(Control *control);

#endif
