#include "base/progress.h"

#include "base/units.h"

#include <stdio.h>
#include <unistd.h>

enum { REDRAW_US = 100000 };

static bool is_silent;

void progress_silence(void) { is_silent = true; }

Progress progress_start(const char *activity) {
  static int64_t first_us; /* A command may take several passes. */
  if (!first_us) first_us = g_get_monotonic_time();
  bool shows = !is_silent && isatty(STDERR_FILENO);
  return (Progress){activity, shows ? first_us + G_USEC_PER_SEC : INT64_MAX, false};
}

void progress_update(Progress *progress, uint64_t done, uint64_t total) {
  if (progress->next_us == INT64_MAX || g_get_monotonic_time() < progress->next_us) return;
  progress->next_us = g_get_monotonic_time() + REDRAW_US;
  progress->shown = true;
  fprintf(stderr, "\r%s: %s\033[K", progress->activity, format_percent(done, total).text);
}

void progress_finish(Progress *progress) {
  if (progress->shown) fputs("\r\033[K", stderr);
  progress->shown = false;
}
