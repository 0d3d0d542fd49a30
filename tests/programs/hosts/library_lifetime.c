/* A linked library allocates before a preloaded one is set up, and after it is torn down.
 *
 * library: liblifetime.so
 * flags: -llifetime
 * runpath: $ORIGIN
 * expect: live left_early<set_up 111
 * expect: live left_late<tear_down 222
 * expect: live left_at_exit<on_the_way_out 333
 * expect: live until_tear_down 0
 * expect: live until_exit 0
 * expect: live make_greeting 0
 */
#include "host.h"

extern char *greeting;

#ifdef LIBRARY
SITE(left_early)
SITE(left_late)
SITE(until_tear_down)

char *greeting;
static void *state;

FRAME static char *make_greeting(void) { return strcpy(calloc(1, 101), "hello"); }

FRAME __attribute__((constructor)) static void set_up(void) {
  greeting = make_greeting();
  CHECK(dlsym(RTLD_DEFAULT, "an_optional_feature") == NULL); /* Allocates the error text. */
  state = until_tear_down(500);
  left_early(111);
}

FRAME __attribute__((destructor)) static void tear_down(void) {
  free(state);
  left_late(222);
  puts("torn down");
}
#else
SITE(left_at_exit)
SITE(until_exit)

static void *cache;

FRAME static void on_the_way_out(void) {
  free(cache);
  left_at_exit(333);
}

int main(void) {
  atexit(on_the_way_out);
  cache = until_exit(600);
  greeting = realloc(greeting, 5000);
  puts(greeting);
  free(greeting);
}
#endif
