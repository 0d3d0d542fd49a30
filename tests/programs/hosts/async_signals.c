/* A timer's handler allocates wherever the signal lands, which is mostly inside a hook. The
 * allocator is a reentrant one of the program's own, so only the recorder could go wrong. On
 * aarch64 a stack ends in the vDSO, which has no unwind information.
 *
 * library: libreentrant.so
 * flags: -lreentrant
 * runpath: $ORIGIN
 * expect: live in_handler<on_tick 22000
 * expect: on x86_64 live in_handler<on_tick<main 22000
 * expect: live scratch 0
 */
#include "host.h"
#include <stdatomic.h>
#include <sys/time.h>

#ifdef LIBRARY
enum { ALIGNMENT = 16 };

static char *_Atomic next;

/* Never reuses an address. Blocks that nobody touches cost no memory. */
void *malloc(size_t size) {
  if (!next)
    next = mmap(NULL, 64UL << 30, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return atomic_fetch_add(&next, (size / ALIGNMENT + 1) * ALIGNMENT);
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) {
  return old ? memmove(malloc(size), old, size) : malloc(size);
}
void free(void *block) { (void)block; }
#else
SITE(in_handler)
SITE(scratch)

enum { TICKS = 2000 };

static atomic_int ticks;

FRAME static void on_tick(int number) {
  (void)number;
  if (ticks == TICKS) return;
  ticks++;
  free(scratch(100));
  in_handler(11);
}

int main(void) {
  free(scratch(1));
  CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL) == 0);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL) == 0);
  while (ticks < TICKS) churn_blocks(100);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
  puts("all ticks handled");
}
#endif
