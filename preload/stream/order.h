/* Order keys: they let the analyzer merge the threads' streams into what really happened.
 *
 * Guarantee: if one event happens before another, on any threads, its key is smaller, or they are
 * in one stream. A free takes its key before the real call and an allocation after it.
 *
 * A key is a stamp from a source that all CPUs agree on: the cycle counter if the kernel vouches
 * for it, or else a shared counter. Stamps are dear, so there is a baton. The stream that holds it
 * keeps its last key, since no other has had an event since. Any other stream must first take the
 * baton or, if threads are contending for it, leave it open, and then every event takes a stamp.
 *
 * Why it is right: each key is stamped before a load that finds the baton open or its own, and a
 * holder's key is stamped after it took the baton. Let a happen before b. If b takes a stamp, that
 * is later than a's. If b is a holder's, then a's load did not see the store that made it one, so
 * a's stamp precedes that store, which precedes b's stamp. */
#ifndef HEAPLEDGER_STREAM_ORDER_H
#define HEAPLEDGER_STREAM_ORDER_H

#include "stream/stream.h"

ALWAYS_INLINE bool order_holds_baton(const Stream *stream) {
  return atomic_load_explicit(&this_process.baton, memory_order_relaxed) == (uintptr_t)stream;
}

void order_start(void);

/* Gives the stream a key for an event now. There must be room for it. */
void order_update(Stream *stream);
/* The same, but it also tries whether the contention is over. */
void order_retry_baton(Stream *stream);

/* The point after all that is published so far. */
Cut order_present(void);
/* In a forked child: the point after all that the parent had published at the fork. */
Cut order_at_fork(void);

#endif
