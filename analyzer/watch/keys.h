/* The loop that takes keys and boards. */
#ifndef HEAPLEDGER_WATCH_KEYS_H
#define HEAPLEDGER_WATCH_KEYS_H

#include "watch/outlook.h"

/* Shows boards and takes keys until the user leaves. The canvas must be open, and is closed. */
bool watch_interactively(Outlook *outlook, GError **error);

#endif
