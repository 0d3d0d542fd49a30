#include "base/memory.h"

#include "base/error.h"
#include "base/proc_text.h"
#include "base/room.h"
#include "base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { KILOBYTE = 1024, EXIT_NO_MEMORY = 2 };
#define UNLIMITED UINT64_MAX

static uint64_t chosen_bytes = UNLIMITED;
static _Thread_local const char *present_activity;

/* ---- The room -------------------------------------------------------------------------------- */

static uint64_t limit_on(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? UNLIMITED
                                                                        : limit.rlim_cur;
}

/* `ulimit -v` has no part in it: that counts a mapped file like any other memory. */
static uint64_t present_room(void) {
  uint64_t data = proc_number("/proc/self", "status", "VmData:", 0) * KILOBYTE;
  uint64_t limit = limit_on(RLIMIT_DATA), by_system = room_of_self("/proc");
  return MIN(limit - MIN(data, limit), by_system);
}

/* The present room does not show what tables have taken but not yet touched, and the first room
 * does not show what others have taken since. */
Fit memory_fit(uint64_t held, uint64_t more) {
  if (chosen_bytes != UNLIMITED) return held + more <= chosen_bytes ? FIT_EASY : FIT_NONE;
  static _Atomic uint64_t first_room;
  uint64_t room = present_room();
  if (!first_room) first_room = room;
  if (held + more <= first_room / 3 * 2 && more <= room / 2) return FIT_EASY;
  return held + more <= first_room / 8 * 7 && more <= room ? FIT_TIGHT : FIT_NONE;
}

void memory_limit_to(uint64_t bytes) { chosen_bytes = MIN(chosen_bytes, bytes); }

/* ---- Running out ----------------------------------------------------------------------------- */

const char *memory_begin_activity(const char *activity) {
  const char *outer = present_activity;
  present_activity = activity;
  return outer;
}

void memory_end_activity(const char *const *outer) { present_activity = *outer; }

void memory_give_up(const char *cause) {
  fprintf(stderr, "heapledger: out of memory while %s: %s\n",
          present_activity ?: "making the report", cause);
  _Exit(EXIT_NO_MEMORY);
}

void memory_exhausted(void) {
  if (limit_on(RLIMIT_AS) != UNLIMITED)
    memory_give_up("`ulimit -v` limits even the tables that are kept in files. Raise it, or limit "
                   "memory with `ulimit -d` instead");
  memory_give_up("set HEAPLEDGER_MEMORY=0 to keep every large table in a file, or pick one process "
                 "with --pid");
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                          void *unused) {
  if (strstr(message, "failed to allocate")) memory_exhausted();
  g_log_default_handler(domain, level, message, unused);
}

bool memory_set_up(GError **error) {
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
  const char *text = g_getenv("HEAPLEDGER_MEMORY");
  return !text || !*text || parse_size(text, &chosen_bytes, NULL) ||
         fail(error, "HEAPLEDGER_MEMORY takes a size such as 2GB, not '%s'", text);
}
