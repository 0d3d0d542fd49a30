/* Allocates along seeded random paths through frames of every kind, which often put the same return
 * address at the same place under different callers.
 *
 * flags: -fomit-frame-pointer
 */
#include "host.h"
#include "registers_cpu.h"

#include <alloca.h>

enum { ALLOCATIONS = 150000, MAX_DEPTH = 12 };
/* Enough for the recorder to copy the stack, which the next path to that place must not get. */
enum { BURST = 12 };

static uint32_t seed = 1;
static int allocations;

static void go_on(int depth);

FRAME static void plain(int depth) { go_on(depth); }
FRAME static void twin(int depth) { go_on(depth); }

/* Few lengths, so that two of these frames often add up to the same size. */
FRAME static void variable(int depth) {
  keep(alloca(16 * (1 + next_size(&seed) % 3)));
  go_on(depth);
}

FRAME static void realigned(int depth) {
  _Alignas(64) char vector[64];
  keep(vector);
  keep(alloca(16 * (1 + next_size(&seed) % 2)));
  go_on(depth);
}

FRAME static void large(int depth) {
  char buffer[9000];
  keep(buffer);
  go_on(depth);
}

/* Saves its caller's frame pointer, and uses the register for something else. */
FRAME static void clobbering(int depth) { CALL_CLOBBERING_BP(go_on, depth); }

FRAME static void go_on(int depth) {
  static void (*const callees[])(int) = {plain, twin, variable, realigned, large, clobbering};
  do {
    size_t choice = next_size(&seed) % 8;
    if (depth < MAX_DEPTH && choice < sizeof callees / sizeof *callees) {
      callees[choice](depth + 1);
    } else {
      int count = next_size(&seed) % 16 ? 1 : BURST;
      for (int i = 0; i < count; i++) free(keep(malloc(choice)));
      allocations += count;
    }
  } while (next_size(&seed) % 3 == 0);
}

int main(void) {
  while (allocations < ALLOCATIONS) go_on(0);
}
