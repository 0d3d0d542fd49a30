/* The program is linked with jemalloc. Calls must be recorded and must still reach jemalloc, whose
 * blocks have no glibc header in front of them.
 *
 * needs: -l:libjemalloc.so.2
 * expect: live small_block<work 32
 * expect: live large_block<work 4000000
 * expect: live resize<work 20000
 * expect: live aligned_block<work 2048
 * expect: live churn 0
 * expect: allocations 80000
 */
#include "host.h"
#include <malloc.h>

int mallctl(const char *name, void *value, size_t *length, void *new_value, size_t new_length);

SITE(small_block)
SITE(large_block)
SITE(churn)

FRAME static void *resize(void *block) { return keep(realloc(block, 5000)); }
FRAME static void *aligned_block(void) { return keep(aligned_alloc(256, 512)); }

static uint64_t served_by_jemalloc(void) {
  uint64_t bytes = 0;
  size_t length = sizeof bytes;
  CHECK(mallctl("thread.allocated", &bytes, &length, NULL, 0) == 0);
  return bytes;
}

FRAME static void *work(void *unused) {
  uint32_t seed = 1;
  for (int i = 0; i < 20000; i++) free(churn(next_size(&seed)));
  size_t usable = malloc_usable_size(small_block(8));
  resize(churn(100));
  aligned_block();
  uint64_t before = served_by_jemalloc();
  large_block(1000000);
  printf("usable %zu, from jemalloc %d\n", usable, served_by_jemalloc() - before >= 1000000);
  return unused;
}

int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) threads[i] = start_thread(work, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}
