/* Starts and ends the recording of a running process. It runs on, whatever happens. */
#ifndef HEAPLEDGER_ATTACH_ORDERS_H
#define HEAPLEDGER_ATTACH_ORDERS_H

#include "attach/anatomy.h"
#include "attach/lodging.h"

/* Fails for the reasons that show without touching the process. */
bool order_may_attach(const Anatomy *anatomy, GError **error);

/* The recorder gets this process's HEAPLEDGER_* variables. */
bool order_attach(Anatomy *anatomy, const Lodging *lodging, GError **error);

/* Also for a recording that has stopped by itself. */
bool order_detach(Anatomy *anatomy, GError **error);

#endif
