/* The processes that write to one recording: those that were attached, and what they have started.
 */
#ifndef HEAPLEDGER_ATTACH_FAMILY_H
#define HEAPLEDGER_ATTACH_FAMILY_H

#include <glib.h>
#include <stdbool.h>

typedef struct Family Family;

/* With `has_orphans`, any process that starts from now on may belong to it. Otherwise only the
 * descendants of its members do. */
Family *family_new(bool has_orphans);
void family_free(Family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Family, family_free)

/* Call it while the process is being recorded. */
void family_add(Family *family, int pid);

/* Adds those that write to a member's recording, and returns their pids. */
GArray *family_discover(Family *family);

#endif
