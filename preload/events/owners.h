/* Which thread writes to which stream. A hook brackets its work with stream_enter() and
 * stream_leave(). A dead thread's stream goes to the next new one, buffer and all, so memory
 * follows the threads that are alive and a thread can allocate up to its last instruction. */
#ifndef HEAPLEDGER_EVENTS_OWNERS_H
#define HEAPLEDGER_EVENTS_OWNERS_H

#include "events/own_stream.h"

#include <pthread.h>

/* A stream of the thread's, marked busy; or NULL if nothing is being recorded. A hook that
 * interrupts another gets a stream of its own. */
Stream *stream_enter(void);

bool any_thread_is_in_hook(void);

/* Enters a stream, publishes one general record with the exact time, and leaves. */
void record_fact(RecordType type, const Field *fields, size_t count);

enum { THREAD_NAME_BYTES = 16 };

/* The kernel's number for a thread. */
int thread_tid(pthread_t thread);

/* Whether this image or one that it was forked from has recorded an allocation. */
bool image_has_heap(void);

/* Calls the C library, once for each program. */
void owners_install(void);
/* In a forked child: lets go of the parent's streams. `in_use`: a hook was interrupted. */
void owners_after_fork(bool in_use);

#endif
