#include "events/sampling.h"

#include "common/os/clock.h"
#include "common/os/sys.h"
#include "state/image.h"
#include "state/lock.h"
#include "stream/closing.h"

enum { FIRST_SLOTS = 512 };

/* The sampled blocks that are live: linear probing, at most half full. Changes take the lock. It
 * holds each address inverted, so that a scan sees no pointers in it, and a forked child inherits
 * it. */
static struct {
  Lock lock;
  uintptr_t *slots;
  size_t capacity, count;
  _Atomic uint64_t version; /* Odd during a change. */
} set;

static uint64_t next_random(void) { /* splitmix64 */
  uint64_t z = this_thread.random += UINT64_C(0x9e3779b97f4a7c15);
  z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
  return z ^ z >> 31;
}

/* -ln(random / 2^64), in fixed point with 32 fraction bits: the recorder does without libm, and
 * floating point would raise the program's exception flags. */
static uint64_t exponential(uint64_t random) {
  static const uint64_t ln2 = 2977044472;
  int zeros = __builtin_clzll(random | 1);
  uint64_t mantissa = (random | 1) << zeros >> 32; /* 1 to 2, with 31 fraction bits. */
  uint64_t log2 = (uint64_t)(zeros + 1) << 32;
  for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1) {
    mantissa = mantissa * mantissa >> 31;
    uint64_t carry = mantissa >> 32;
    mantissa >>= carry;
    log2 -= carry * bit;
  }
  return (uint64_t)((unsigned __int128)log2 * ln2 >> 32);
}

static void draw_credit(void) {
  this_thread.sample_credit =
      (uint64_t)((unsigned __int128)exponential(next_random()) * settings.sample_bytes >> 32);
}

static void seed_thread(void) {
  static _Atomic uint64_t threads;
  uint64_t base = settings.sample_seed ?: clock_ns(CLOCK_REALTIME);
  this_thread.random = base + (atomic_fetch_add(&threads, 1) << 40);
  this_thread.random = next_random() | 1;
  this_thread.sampling_era = this_image.era;
  draw_credit();
}

static size_t home(uintptr_t key) { return key * UINT64_C(0xd6e8feb86659fd93) >> 24; }

static size_t find_in(const uintptr_t *slots, size_t capacity, uintptr_t key) {
  size_t i = home(key) & (capacity - 1);
  while (slots[i] && slots[i] != key) i = (i + 1) & (capacity - 1);
  return i;
}

static size_t find(uintptr_t key) { return find_in(set.slots, set.capacity, key); }

static void begin_change(void) {
  lock_take(&set.lock);
  set.version++;
  atomic_thread_fence(memory_order_release); /* Pairs with the last in is_surely_absent(). */
}

static void end_change(void) {
  set.version++;
  lock_release(&set.lock);
}

/* With a large heap the filter lets many through, and they must not each wait for the lock. A table
 * that is replaced meanwhile stays mapped. */
static bool is_surely_absent(uintptr_t key) {
  uint64_t version = set.version;
  size_t capacity = set.capacity;
  if (!capacity) return true;
  atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in grow(). */
  const uintptr_t *slots = set.slots;
  bool absent = !slots[find_in(slots, capacity, key)];
  atomic_thread_fence(memory_order_acquire);
  return absent && version % 2 == 0 && version == set.version;
}

static bool grow(void) {
  uintptr_t *old = set.slots;
  size_t old_capacity = set.capacity;
  size_t capacity = old ? 2 * old_capacity : FIRST_SLOTS;
  uintptr_t *slots = sys_map_anonymous(capacity * sizeof *slots);
  if (!slots) return false;
  for (size_t i = 0; old && i < old_capacity; i++)
    if (old[i]) slots[find_in(slots, capacity, old[i])] = old[i];
  /* In this order, a reader or a child forked in between finds no slot that is not there. */
  set.slots = slots;
  atomic_thread_fence(memory_order_release);
  set.capacity = capacity;
  if (old) sys(madvise, old, old_capacity * sizeof *old, MADV_DONTNEED);
  return true;
}

bool sampling_remember(const void *block) {
  begin_change();
  bool has_room = set.count < set.capacity / 2 || grow();
  uintptr_t *slot = has_room ? &set.slots[find(~(uintptr_t)block)] : NULL;
  if (slot && !*slot) {
    *slot = ~(uintptr_t)block;
    set.count++;
    watched_change(block, 1);
  }
  end_change();
  if (!has_room) image_stop((Trouble){.cause = STOP_NO_MEMORY});
  return has_room;
}

/* Closes the gap by moving back the entries that had probed past it. */
static void remove_at(size_t gap) {
  size_t mask = set.capacity - 1;
  for (size_t i = (gap + 1) & mask; set.slots[i]; i = (i + 1) & mask) {
    if (((i - home(set.slots[i])) & mask) < ((i - gap) & mask)) continue;
    set.slots[gap] = set.slots[i];
    gap = i;
  }
  set.slots[gap] = 0;
  set.count--;
}

bool sampling_forget(const void *block) {
  if (sampling_skipped(block)) return false;
  if (is_surely_absent(~(uintptr_t)block)) return false;
  begin_change();
  size_t i = find(~(uintptr_t)block);
  bool sampled = set.slots[i] != 0;
  if (sampled) {
    remove_at(i);
    watched_change(block, -1);
  }
  end_change();
  return sampled;
}

bool sampling_take(const void *block, size_t size) {
  if (this_thread.sampling_era != this_image.era) seed_thread();
  if (sampling_skips(size ?: 1)) return false;
  draw_credit();
  return sampling_remember(block);
}

void sampling_after_fork(void) {
  set.lock = (Lock){0};
  set.version = 0;
  /* Siblings must not all sample the same blocks. */
  if (this_thread.random) this_thread.random = next_random() + (uint64_t)sys(getpid);
}

void sampling_release(void) {
  settings.sample_bytes = UINT64_MAX;
  if (!set.slots) return;
  for (size_t i = 0; i < set.capacity; i++)
    if (set.slots[i]) watched_change((const void *)~set.slots[i], -1);
  sys_zero_pages(set.slots, set.capacity * sizeof *set.slots);
  set.count = 0;
}
