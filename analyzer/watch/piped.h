/* The live view for a pipe. */
#ifndef HEAPLEDGER_WATCH_PIPED_H
#define HEAPLEDGER_WATCH_PIPED_H

#include "watch/outlook.h"

/* Prints a report at each look, until the recording has ended or stdout fails. */
bool watch_plainly(Outlook *outlook, size_t rows, GError **error);

#endif
