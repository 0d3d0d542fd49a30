/* Pauses the process for a scan, with its threads outside the recorder's hooks. */
#ifndef HEAPLEDGER_SCAN_FREEZE_H
#define HEAPLEDGER_SCAN_FREEZE_H

#include "common/scan/state.h"

/* It may fail the scan; call thaw() either way. */
void freeze(Scanner *scan);

/* Fails the scan if the process began to die meanwhile, since roots were then missed. */
void thaw(Scanner *scan);

#endif
