/* The recorder's options, which all come from HEAPLEDGER_* variables. */
#ifndef HEAPLEDGER_SETTINGS_SETTINGS_H
#define HEAPLEDGER_SETTINGS_SETTINGS_H

#include "common/os/compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define VARIABLE_PREFIX "HEAPLEDGER_"
#define VARIABLE_OUTPUT VARIABLE_PREFIX "OUTPUT"
#define VARIABLE_NO_SCAN VARIABLE_PREFIX "NO_SCAN"
#define VARIABLE_NO_PATCH VARIABLE_PREFIX "NO_PATCH"
#define VARIABLE_NO_PYTHON VARIABLE_PREFIX "NO_PYTHON"
#define VARIABLE_FREE_STACKS VARIABLE_PREFIX "FREE_STACKS"
#define VARIABLE_PAUSED VARIABLE_PREFIX "PAUSED"
#define VARIABLE_SAMPLE VARIABLE_PREFIX "SAMPLE"
#define VARIABLE_SAMPLE_SEED VARIABLE_PREFIX "SAMPLE_SEED"
#define VARIABLE_KEEP VARIABLE_PREFIX "KEEP"
#define VARIABLE_MAX_SIZE VARIABLE_PREFIX "MAX_SIZE"

/* The path by which a process reaches a directory that it was handed as a descriptor. */
#define HANDED_PREFIX "/proc/thread-self/fd/"

typedef struct {
  uint64_t sample_bytes; /* 0: record every block. */
  bool free_stacks, no_scan, no_patch, no_python;
  bool paused;                 /* Each program starts as after heapledger_stop(). */
  uint64_t sample_seed;        /* 0: a new one each run. */
  uint64_t max_bytes;          /* 0: no cap. */
  uint64_t keep_bytes;         /* 0: a share of the disk. Or KEEP_ALL. */
  char directory[PATH_MAX];    /* Absolute. */
  const char *given_directory; /* As the user wrote it, at the end of `directory`; or NULL. */
} Settings;
extern HIDDEN Settings settings;

/* Returns the name of a variable that cannot be understood, or NULL. */
const char *settings_read(char *const *environment, const char *program);

/* Only `no_patch`, which the hooks need before the rest. Returns whether it was understood. */
bool settings_read_no_patch(char *const *environment);
/* Reads "all" or a size of at least LEAST_KEEP_BYTES. No text leaves `bytes` as it is. */
enum { LEAST_KEEP_BYTES = 1000 * 1000 };
bool keep_from_text(const char *text, uint64_t *bytes);

/* The value of a variable, or NULL. `environment` may be NULL. */
const char *variable_value(char *const *environment, const char *name);

#endif
