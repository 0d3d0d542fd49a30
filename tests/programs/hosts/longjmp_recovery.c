/* longjmp abandons frames that have allocated, without returning through them. A tracer that
 * remembers frames between calls must not show them afterwards.
 *
 * flags: -Wno-infinite-recursion
 * expect: live token<parse_value<parse_list<load_config<attempt<main 1000
 * expect: live token<parse_value<parse_list<load_theme<attempt<main 3000
 * expect: live message<report_error<attempt<main 1400
 * expect: live message<parse_list 0
 * expect: live token<report_error 0
 */
#include "host.h"
#include <setjmp.h>

SITE(token)
SITE(message)

static jmp_buf on_error;

FRAME static void parse_value(size_t size) {
  token(size);
  longjmp(on_error, 1);
}

FRAME static void parse_list(int nesting, size_t size) {
  if (nesting)
    parse_list(nesting - 1, size);
  else
    parse_value(size);
}

FRAME static void load_config(int nesting) { parse_list(nesting, 10); }
FRAME static void load_theme(int nesting) { parse_list(nesting, 30); }
FRAME static void report_error(void) { message(7); }

FRAME static int attempt(void (*load)(int), int nesting) {
  if (setjmp(on_error)) {
    report_error();
    return 1;
  }
  load(nesting);
  return 0;
}

int main(void) {
  int errors = 0;
  for (int i = 0; i < 100; i++) {
    errors += attempt(load_config, i % 5);
    errors += attempt(load_theme, i % 5);
  }
  printf("%d errors\n", errors);
}
