/* preload/stream/order.c with the shared counter, as on aarch64: if one event happens before another
 * of a different thread, its key is smaller.
 *
 * Each thread has EVENTS events. The program may hand a block from any event to any later one,
 * through a word of its own that it releases and acquires.
 *
 * fails with: -DSTAMP=RELAXED
 * fails with: -DSTAMP=ACQUIRE
 * fails with: -DSTAMP=RELEASE
 * fails with: -DNO_SECOND_STAMP
 */
#define THREADS 2
#define EVENTS 2
#define WORDS (2 + THREADS)
#define MOST_STORES 9
#include "memory.pml"

#ifndef STAMP
#define STAMP BOTH
#endif

#define BATON 0
#define COUNTER 1
#define HANDED(thread) (2 + thread) /* The key of its last event. */

#define OPEN 1
#define OWN (2 + _pid)

active [THREADS] proctype thread() {
  byte place, events, baton, stamp, key, earlier;
  do
  :: events < EVENTS ->
    load(_pid, HANDED((_pid + 1) % THREADS), ACQUIRE, earlier);
    load(_pid, BATON, RELAXED, baton); /* order_holds_baton() */
    if
    :: baton == OWN
    :: else -> /* order_update() */
      increment(_pid, COUNTER, STAMP, stamp);
      do
      :: load(_pid, BATON, ACQUIRE, baton);
        if
        :: baton == OPEN || baton == OWN -> break
        :: else ->
          /* Threads can take the baton from each other for ever. That adds nothing new. */
end_many: words[COUNTER].last + THREADS < MOST_STORES - 1;
          if
          :: baton -> store(_pid, BATON, BOTH, OPEN)
          :: store(_pid, BATON, BOTH, OWN)
          fi;
#ifndef NO_SECOND_STAMP
          increment(_pid, COUNTER, STAMP, stamp)
#else
end_stores: words[BATON].last + THREADS < MOST_STORES - 1
#endif
        fi
      od;
      key = stamp
    fi;
    assert(key > earlier);
    atomic { store(_pid, HANDED(_pid), RELEASE, key); events++; baton = 0; stamp = 0; earlier = 0 }
  :: else -> break
  od
}
