#include "watch/outlook.h"

#include "common/os/time_units.h"
#include "control/target.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { GROWING_SITES = 200 };

/* Between an exec and the next image's first record, no process seems to run. */
enum { LOOKS_TO_BE_SURE_OF_THE_END = 2 };

void outlook_clear(Outlook *outlook) {
  if (!outlook->view) return;
  Analysis *analysis = outlook->view->analysis;
  g_clear_pointer(&outlook->overview, overview_free);
  g_clear_pointer(&outlook->view, view_free);
  index_close(analysis);
}

/* A look that takes long is made less often, so that it leaves the program a core's half. */
static void plan_next_look(Outlook *outlook, int64_t start_us) {
  int64_t now_us = g_get_monotonic_time();
  outlook->next_us =
      MAX(start_us + (int64_t)(outlook->interval / NS_PER_US), now_us + (now_us - start_us));
  outlook->looks_since_running =
      outlook->view->analysis->running ? 0 : outlook->looks_since_running + 1;
}

bool outlook_renew(Outlook *outlook, GError **error) {
  int64_t start_us = g_get_monotonic_time();
  g_auto(GStrv) paths = g_strdupv(outlook->view ? outlook->view->analysis->recording->paths
                                                : (char **)outlook->paths);
  outlook_clear(outlook);
  struct timespec now = {0};
  clock_gettime(CLOCK_BOOTTIME, &now);
  outlook->time = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
  Analysis *analysis = index_open((const char *const *)paths, outlook->options, error);
  if (!analysis) return false;
  outlook->view = view_new(analysis);
  outlook->overview =
      overview_new(outlook->view, &(LeakOptions){.limit = 1, .only_leaks = true},
                   &(GrowthOptions){.limit = GROWING_SITES, .only_roots = true}, error);
  plan_next_look(outlook, start_us);
  return outlook->overview && analysis_may_answer(analysis, error);
}

int64_t outlook_next_look(const Outlook *outlook) {
  return outlook->looks_since_running < LOOKS_TO_BE_SURE_OF_THE_END ? outlook->next_us : 0;
}

/* The pid may be one of another namespace, and here belong to some other process. */
static bool writes_to(uint32_t pid, const char *path) {
  g_autoptr(Target) target = target_open((int)pid, NULL);
  struct stat its, ours;
  return target && fstat(target->trace_fd, &its) == 0 && stat(path, &ours) == 0 &&
         its.st_dev == ours.st_dev && its.st_ino == ours.st_ino;
}

/* `snapshot` forks and waits for signals, which is best done with no other thread about. */
char *outlook_take_snapshot(Outlook *outlook, uint32_t pid, const char *path) {
  if (!writes_to(pid, path))
    return g_strdup_printf(
        "No snapshot: process %u has ended, is in a container, or is another user's.", pid);
  g_autofree char *number = g_strdup_printf("%u", pid), *out = NULL, *err = NULL;
  g_autoptr(GError) error = NULL;
  if (!g_spawn_sync(NULL, (char *[]){"/proc/self/exe", "snapshot", number, NULL}, NULL, 0, NULL,
                    NULL, &out, &err, NULL, &error))
    return g_strdup(error->message);
  outlook->next_us = g_get_monotonic_time();
  const char *said = *out ? out : err;
  return g_strndup(said, strcspn(said, "\n"));
}
