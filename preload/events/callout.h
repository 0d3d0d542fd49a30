/* A hook holds its stream while it calls the allocator, and that may never return: a new-handler or
 * a callback of the allocator's can throw, end the thread, or jump. No event is half written then,
 * so the stream is simply taken back. An unwinder says when it passes. A jump shows at the thread's
 * later events, by a word of the abandoned frame that has been overwritten. */
#ifndef HEAPLEDGER_EVENTS_CALLOUT_H
#define HEAPLEDGER_EVENTS_CALLOUT_H

#include "stream/stream.h"

typedef struct AllocatorCall AllocatorCall;

/* Returns call(request). The thread has entered `stream`. */
void *callout_make(Stream *stream, void *(*call)(AllocatorCall *), AllocatorCall *request);

/* For a busy stream of the calling thread's: leaves it, if its call was abandoned. */
bool callout_end_if_abandoned(Stream *stream);

#endif
