/* What the calls of include/heapledger.h have in common. */
#ifndef HEAPLEDGER_API_CALL_H
#define HEAPLEDGER_API_CALL_H

#include "events/events.h"
#include "lifecycle/start.h"

/* The thread's stream, entered and prepared for an event; or NULL if nothing is being recorded. */
Stream *call_enter(void);

/* Records a general record without reading the clock. */
void call_record(RecordType type, const Field *fields, size_t count);

void call_misused(MisuseKind kind);

/* A name that the program has passed. NULL is misuse, and gives the empty name. */
Field call_name(const char *name);

#endif
