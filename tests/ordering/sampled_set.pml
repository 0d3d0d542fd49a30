/* The set of sampled blocks (preload/events/sampling.c): is_surely_absent() takes no lock, and must
 * never say so of a block that is in the set throughout.
 *
 * Another thread removes the block in the first slot, and moves ours there from the second.
 *
 * fails with: -DBEFORE_CHANGE=RELAXED
 * fails with: -DAFTER_SEARCH=RELAXED
 */
#define THREADS 2
#define WORDS 3
#define MOST_STORES 2
#define HAS_FENCES
#include "memory.pml"

#ifndef BEFORE_CHANGE
#define BEFORE_CHANGE RELEASE
#endif
#ifndef AFTER_SEARCH
#define AFTER_SEARCH ACQUIRE
#endif

#define VERSION 0
#define FIRST 1
#define SECOND 2
#define CHANGED 1 /* The first slot then has our block, and the second is empty. */

active proctype remover() {
  byte version;
  increment(_pid, VERSION, BOTH, version); /* begin_change() */
  fence(_pid, BEFORE_CHANGE);
  store(_pid, FIRST, RELAXED, CHANGED); /* remove_at() */
  store(_pid, SECOND, RELAXED, CHANGED);
  increment(_pid, VERSION, BOTH, version) /* end_change() */
}

active proctype searcher() {
  byte place, before, first, second, after;
  load(_pid, VERSION, ACQUIRE, before);
  load(_pid, FIRST, RELAXED, first);
  load(_pid, SECOND, RELAXED, second);
  fence(_pid, AFTER_SEARCH);
  load(_pid, VERSION, ACQUIRE, after);
  assert(!(first != CHANGED && second == CHANGED && before % 2 == 0 && before == after))
}
