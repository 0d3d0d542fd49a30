/* C11's atomics as weak as they may be, for Spin, which by itself would run every access in order.
 *
 * A word keeps every value that was stored in it. A thread has a view: for each word, the oldest
 * value that it may still load. A load takes any value from there on. A release leaves the thread's
 * view with the value, and an acquire takes that over. A store always comes last in its word's
 * history, and no load sees a store that has not run yet.
 *
 * Define THREADS, WORDS and MOST_STORES first. Each word starts as 0. */

#define RELAXED 0
#define ACQUIRE 1
#define RELEASE 2
#define BOTH 3

typedef View { byte oldest[WORDS] }
typedef Stored { byte value; View left }
typedef Word { byte last; Stored history[MOST_STORES + 1] }

Word words[WORDS];
View view[THREADS];
View seen[THREADS];   /* What an acquire fence would take over. */
View fenced[THREADS]; /* The view at the last release fence. */

hidden byte each, chosen;

inline join(into, from) {
  for (each : 0 .. WORDS - 1) {
    into.oldest[each] = (from.oldest[each] > into.oldest[each] -> from.oldest[each] : into.oldest[each])
  }
  skip /* A loop may not end a d_step. */
}

inline take(me, word, place, order, result) {
  result = words[word].history[place].value;
  view[me].oldest[word] = place;
#ifdef HAS_FENCES
  join(seen[me], words[word].history[place].left);
#endif
  if
  :: order & ACQUIRE -> join(view[me], words[word].history[place].left)
  :: else
  fi
}

inline append(me, word, order, new) {
  assert(words[word].last < MOST_STORES);
  words[word].last++;
  view[me].oldest[word] = words[word].last;
  words[word].history[words[word].last].value = new;
  if
  :: order & RELEASE -> join(words[word].history[words[word].last].left, view[me])
  :: else -> join(words[word].history[words[word].last].left, fenced[me])
  fi
}

/* The caller has a byte called `place`. */
inline load(me, word, order, result) {
  atomic {
    place = view[me].oldest[word];
    do
    :: place < words[word].last -> place++
    :: break
    od;
    d_step { take(me, word, place, order, result); place = 0 }
  }
}

inline store(me, word, order, new) { d_step { append(me, word, order, new) } }

/* The result is the new value. It hands on what the old one was left with. */
inline increment(me, word, order, result) {
  d_step {
    chosen = words[word].last;
    take(me, word, chosen, order, result);
    result++;
    append(me, word, order, result);
    join(words[word].history[chosen + 1].left, words[word].history[chosen].left)
  }
}

inline fence(me, order) {
  d_step {
    if
    :: order == ACQUIRE -> join(view[me], seen[me])
    :: order == RELEASE -> join(fenced[me], view[me])
    :: else
    fi
  }
}
