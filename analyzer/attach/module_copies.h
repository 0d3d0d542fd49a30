/* Copies of the modules whose files are not at their paths: those of a container, and those that an
 * upgrade has replaced. Only a running process leads to them, and nobody knows yet which of their
 * addresses will need names. */
#ifndef HEAPLEDGER_ATTACH_MODULE_COPIES_H
#define HEAPLEDGER_ATTACH_MODULE_COPIES_H

#include "control/target.h"

/* Puts those that are missing in the MODULES_FOLDER beside the target's trace. */
bool module_copies_make(const Target *target, GError **error);

#endif
