/* Work that two threads share. */
#include "base/chore.h"
#include "harness/harness.h"

#include <stdatomic.h>

static void count_call(void *calls, size_t number) { ((atomic_uint *)calls)[number]++; }

Test(chore, shared_work_is_done_once_for_each_number) {
  enum { BEYOND = 100 };
  static const size_t counts[] = {0, 1, 255, 256, 257, 10001};
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
    g_autofree atomic_uint *calls = g_new0(atomic_uint, counts[i] + BEYOND);
    chore_share(counts[i], count_call, calls);
    for (size_t number = 0; number < counts[i] + BEYOND; number++)
      cr_assert_eq(calls[number], number < counts[i], "%zu of %zu", number, counts[i]);
  }
}
