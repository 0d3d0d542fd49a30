#include "state/lock.h"

#include "common/os/sys.h"
#include "state/state.h"

#include <linux/futex.h>
#include <signal.h>
#include <time.h>

enum { FREE, HELD, CONTENDED };

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* The kernel kills a process that has one of these blocked when an instruction raises it. */
#define FAULT_SIGNALS                                                                              \
  (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGTRAP))

void shield_begin(void) {
  static const uint64_t blocked = ~FAULT_SIGNALS;
  Shield *shield = &this_thread.shield;
  if (shield->depth == 0) {
    sys(rt_sigprocmask, SIG_BLOCK, &blocked, &shield->mask, sizeof blocked);
    shield->saved_errno = errno;
  }
  shield->depth++;
}

void shield_end(void) {
  Shield *shield = &this_thread.shield;
  if (--shield->depth) return;
  errno = shield->saved_errno;
  sys(rt_sigprocmask, SIG_SETMASK, &shield->mask, NULL, sizeof shield->mask);
}

void lock_take(Lock *lock) {
  shield_begin();
  unsigned expected = FREE;
  if (atomic_compare_exchange_strong(&lock->state, &expected, HELD)) return;
  while (atomic_exchange(&lock->state, CONTENDED) != FREE)
    sys(futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void lock_release(Lock *lock) {
  if (atomic_exchange(&lock->state, FREE) == CONTENDED)
    sys(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
  shield_end();
}

bool lock_is_held(const Lock *lock) { return atomic_load(&lock->state) != FREE; }

void wait_while(bool (*busy)(void), int limit_ms) {
  enum { STEPS_PER_MS = 10, STEP_NS = 100000 };
  for (int step = 0; step < limit_ms * STEPS_PER_MS && busy(); step++)
    sys(nanosleep, &((struct timespec){.tv_nsec = STEP_NS}));
}
