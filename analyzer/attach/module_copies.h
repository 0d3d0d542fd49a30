/* Whole copies of the displaced modules of a process that is attached to, since nobody knows yet
 * which of their addresses will need names. */
#ifndef HEAPLEDGER_ATTACH_MODULE_COPIES_H
#define HEAPLEDGER_ATTACH_MODULE_COPIES_H

#include "control/target.h"

/* Puts those that are missing in the MODULES_FOLDER beside the target's trace. */
bool module_copies_make(const Target *target, GError **error);

#endif
