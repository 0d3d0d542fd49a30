/* The latest look at a recording that may still be growing. */
#ifndef HEAPLEDGER_WATCH_OUTLOOK_H
#define HEAPLEDGER_WATCH_OUTLOOK_H

#include "summary/overview.h"

/* Start with the first three set. They are borrowed. */
typedef struct {
  const char *const *paths;
  const AnalysisOptions *options;
  uint64_t interval; /* Between looks, in ns. */

  View *view;
  Overview *overview;
  uint64_t time; /* Of the look, on CLOCK_BOOTTIME. */

  /* Private. */
  int64_t next_us;
  unsigned looks_since_running;
} Outlook;

/* Reads what has been recorded since the last look. */
bool outlook_renew(Outlook *outlook, GError **error);

/* When the next look is due, as g_get_monotonic_time() counts; or 0 if nothing can change. */
int64_t outlook_next_look(const Outlook *outlook);

void outlook_clear(Outlook *outlook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outlook, outlook_clear)

/* Pauses a process for a scan, if it still writes to the trace at `path`. Returns a sentence on
 * how that went, which the caller frees. */
char *outlook_take_snapshot(Outlook *outlook, uint32_t pid, const char *path);

#endif
