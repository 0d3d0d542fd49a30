/* Tells from a program's file whether the recorder can get into it. It keeps no state and is safe
 * after vfork; `heapledger record` links it too. */
#ifndef HEAPLEDGER_SETTINGS_OBSTACLE_H
#define HEAPLEDGER_SETTINGS_OBSTACLE_H

#include "common/format/records.h"

#include <stdbool.h>

/* Follows #! lines. What cannot be read has no known obstacle. */
Obstacle obstacle_of(const char *path);

/* Whether the program would complain or fail with the recorder preloaded. */
static inline bool obstacle_forbids_preload(Obstacle obstacle) {
  return obstacle == OBSTACLE_FOREIGN || obstacle == OBSTACLE_SANITIZER;
}

/* Finds `name` as execvp does in `search_path`, which may be NULL. Returns whether it did. */
bool program_find(const char *name, const char *search_path, char *found, size_t capacity);

#endif
