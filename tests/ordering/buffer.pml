/* A stream's buffer (preload/stream/stream.c), and a reader of the buffers file such as the keeper
 * (analyzer/read/buffers.c): a copy that the reader keeps has the stream's bytes from `base` on.
 *
 * The buffer holds two bytes, and byte N of the stream is N + 1. The kernel's loads for a pread()
 * are relaxed, and those of one call come in any order.
 *
 * fails with: -DPUBLISH=RELAXED
 * fails with: -DAFTER_EMPTYING=RELAXED
 * fails with: -DBEFORE_DATA=RELAXED
 * fails with: -DAFTER_DATA=RELAXED
 */
#define THREADS 2
#define WORDS 4
#define MOST_STORES 5
#define HAS_FENCES
#include "memory.pml"

#ifndef PUBLISH
#define PUBLISH RELEASE
#endif
#ifndef AFTER_EMPTYING
#define AFTER_EMPTYING RELEASE
#endif
#ifndef BEFORE_DATA
#define BEFORE_DATA ACQUIRE
#endif
#ifndef AFTER_DATA
#define AFTER_DATA ACQUIRE
#endif

#define BASE 0
#define PUBLISHED 1
#define DATA 2
#define CAPACITY 2

active proctype owner() {
  byte base, published;
  do
  :: published < MOST_STORES ->
    if
    :: published - base == CAPACITY -> /* stream_empty_buffer() */
      base = published;
      store(_pid, BASE, BOTH, base);
      fence(_pid, AFTER_EMPTYING)
    :: else
    fi;
    store(_pid, DATA + published - base, RELAXED, published + 1);
    published++;
    store(_pid, PUBLISHED, PUBLISH, published) /* stream_publish() */
  :: else -> break
  od
}

active proctype reader() { /* try_copy() */
  byte place, base, published, first, second, base_after;
  if
  :: load(_pid, BASE, RELAXED, base); load(_pid, PUBLISHED, RELAXED, published)
  :: load(_pid, PUBLISHED, RELAXED, published); load(_pid, BASE, RELAXED, base)
  fi;
  fence(_pid, BEFORE_DATA);
  if
  :: load(_pid, DATA, RELAXED, first); load(_pid, DATA + 1, RELAXED, second)
  :: load(_pid, DATA + 1, RELAXED, second); load(_pid, DATA, RELAXED, first)
  fi;
  fence(_pid, AFTER_DATA);
  load(_pid, BASE, RELAXED, base_after);
  if
  :: base_after == base && published >= base && published - base <= CAPACITY ->
    assert(published < base + 1 || first == base + 1);
    assert(published < base + 2 || second == base + 2)
  :: else
  fi
}
