/* The usual uses of sys(). */
#include "common/os/sys.h"
#include "harness/harness.h"

#include <unistd.h>

Test(sys, zeroes_pages_even_if_they_are_locked) {
  size_t bytes = (size_t)getpagesize();
  char *page = sys_map_anonymous(bytes);
  for (int is_locked = 0; is_locked <= 1; is_locked++) {
    memset(page, 1, bytes);
    /* A sanitizer's mlock() does nothing. */
    if (is_locked) cr_assert_eq(sys(mlock, page, bytes), 0);
    sys_zero_pages(page, bytes);
    cr_assert_null(memchr(page, 1, bytes));
  }
}
