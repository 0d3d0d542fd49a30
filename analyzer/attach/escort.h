/* Sees one thread of a paused process through a visit (common/finish/visit.h).
 *
 * Beforehand each of the others is let run until it is at rest, and is kept there. They stay
 * stopped meanwhile, so none can fork a child with a library half loaded, unless the visitor waits
 * for a lock after all. All of this runs in a tracer (control/tracer.h). */
#ifndef HEAPLEDGER_ATTACH_ESCORT_H
#define HEAPLEDGER_ATTACH_ESCORT_H

#include "attach/standing.h"
#include "common/finish/visit.h"

typedef struct {
  Pause *pause;
  Surveyor surveyor;
  int directory;     /* To be handed over, if the visit takes one. */
  GArray *standings; /* Standing, by thread. The caller makes it empty, and frees it. */
} Escort;

/* Lets the process run in steps until each thread has been seen outside the recorder. Returns false
 * if one stays inside. */
bool escort_await_quiet(Escort *escort);

/* Waits for a thread that is fit to go. Returns why the visit failed, or NULL. */
const char *escort_visit(Escort *escort, Visit *visit);

#endif
