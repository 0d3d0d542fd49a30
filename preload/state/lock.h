/* Locks for the slow paths.
 *
 * A thread that holds one cannot be interrupted by a signal handler or cancelled, so it always
 * gets to release it; and it finds errno afterwards as it was before. No lock is held while calling
 * the host's allocator or the loader. A lock of all zeros is free. */
#ifndef HEAPLEDGER_STATE_LOCK_H
#define HEAPLEDGER_STATE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
  _Atomic unsigned state;
} Lock;

void lock_take(Lock *lock);
void lock_release(Lock *lock);
bool lock_is_held(const Lock *lock);

/* The protection of a lock, alone. Pairs nest, and only the outermost makes system calls. */
void shield_begin(void);
void shield_end(void);

/* Sleeps in short steps while `busy()`, for about `limit_ms` at most. */
void wait_while(bool (*busy)(void), int limit_ms);

#endif
