/* The displaced modules of a snapshot. All their addresses that need names are known by now, so a
 * pack of those serves, where `attach` needs whole copies. */
#ifndef HEAPLEDGER_CONTROL_DISPLACED_MODULES_H
#define HEAPLEDGER_CONTROL_DISPLACED_MODULES_H

#include "control/mapped_modules.h"

typedef struct DisplacedModules DisplacedModules;

DisplacedModules *displaced_modules_new(void);
void displaced_modules_free(DisplacedModules *displaced);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DisplacedModules, displaced_modules_free)

/* Takes those that are displaced out of `modules`, which mapped_modules_find() gave for `thread`.
 */
void displaced_modules_take(DisplacedModules *displaced, const char *thread, GPtrArray *modules);

/* Writes the pack of the recording in `directory`, if there are any. */
bool displaced_modules_pack(const DisplacedModules *displaced, const char *directory,
                            GError **error);

#endif
