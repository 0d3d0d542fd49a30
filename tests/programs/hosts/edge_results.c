/* Calls that fail, free or do nothing, and what they leave in errno.
 * A failed realloc leaves the old block with its old owner; one that shrinks in place takes it
 * over.
 *
 * flags: -Wno-use-after-free
 * expect: live from_null 123
 * expect: live before_zero 0
 * expect: live before_failure 456
 * expect: live before_shrink 0
 * expect: live shrink 40
 * expect: live impossible_requests 0
 * expect: live churn 0
 * expect: allocations 200000
 */
#include "host.h"

SITE(before_zero)
SITE(before_failure)
SITE(before_shrink)
SITE(churn)

static volatile size_t huge = SIZE_MAX / 2;

FRAME static void *from_null(void) { return keep(realloc(NULL, 123)); }
FRAME static void *shrink(void *block) { return keep(realloc(block, 40)); }

FRAME static void report(const char *call, void *result) {
  printf("%s: %s, errno %d\n", call, result ? "a block" : "null", errno);
  errno = 0;
}

FRAME static void impossible_requests(void *block) {
  report("malloc", malloc(huge));
  report("calloc", calloc(huge + 2, 2)); /* The product wraps round to 2. */
  report("realloc", realloc(keep(block), huge));
  report("reallocarray", reallocarray(keep(block), huge + 2, 2));
  void *untouched = &untouched;
  CHECK(posix_memalign(&untouched, 3, 100) == EINVAL && untouched == &untouched);
}

int main(void) {
  puts("edge results");
  from_null();
  shrink(before_shrink(4000));
  CHECK(realloc(before_zero(789), 0) == NULL);
  free(churn(0));
  free(NULL);
  impossible_requests(before_failure(456));

  /* Long enough for a tracer to write its buffers out many times. */
  uint32_t seed = 1;
  int changes = 0;
  for (int i = 0; i < 200000; i++) {
    errno = EDOM;
    free(churn(next_size(&seed)));
    changes += errno != EDOM;
  }
  printf("errno changed %d times\n", changes);
}
