/* operator new fails: it calls the new-handler, which allocates and frees, and then throws through
 * the hook. Tracing must go on afterwards.
 *
 * expect: live in_handler<on_failure 66
 * expect: live rainy_day_fund 0
 * expect: live after_failure<main 300
 */
#include "host.h"
#include <new>

SITE(in_handler)
SITE(rainy_day_fund)

static volatile size_t huge = SIZE_MAX / 4;
static void *fund;
static int calls;

FRAME static void on_failure() {
  calls++;
  free(fund);
  in_handler(22);
  std::set_new_handler(nullptr);
}

FRAME static void after_failure() { keep(operator new(100)); }

static const char *attempt(void *(*allocate)()) {
  fund = rainy_day_fund(1000);
  std::set_new_handler(on_failure);
  try {
    return keep(allocate()) ? "a block" : "null";
  } catch (const std::bad_alloc &) {
    return "bad_alloc";
  }
}

int main() {
  puts(attempt([] { return operator new(huge); }));
  after_failure();
  puts(attempt([] { return operator new[](huge, std::nothrow); }));
  after_failure();
  puts(attempt([] { return operator new (huge + 1, std::align_val_t{64}); }));
  after_failure();
  printf("%d calls of the handler\n", calls);
}
