/* How a running process gets at the recording's directory, and at the recorder's file.
 *
 * One that is ours, and sees the directory as we do, uses its path. Any other gets a subdirectory
 * of its own, as a descriptor: no path need lead there, so the recording stays private. For a
 * container that is the root of a mount of its own, from which `..` leads nowhere. */
#ifndef HEAPLEDGER_ATTACH_LODGING_H
#define HEAPLEDGER_ATTACH_LODGING_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
  char *path;    /* Of the directory, as the process sees it; or NULL if it is to be handed over. */
  int directory; /* A descriptor of it. */
  char *library; /* Relative to the directory if that is handed over. */

  /* Private: what was made for it, from here. */
  char *subdirectory;
  bool made_copy;
} Lodging;

/* `thread` is the directory in /proc of one of its threads. `recording` is an absolute path. */
Lodging *lodging_make(const char *thread, const char *recording, const char *library,
                      GError **error);
/* Removes what was made for a process that did not move in. */
void lodging_undo(const Lodging *lodging);
void lodging_free(Lodging *lodging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lodging, lodging_free)

#endif
