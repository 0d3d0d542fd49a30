/* Loses 300 bytes, makes the call to LeakSanitizer that its argument names, and drops 500 more. */
#include "truth.h"

#include <dlfcn.h>

static void *volatile held;
static int turned_off;

__attribute__((used)) int __lsan_is_turned_off(void) { return turned_off; } // NOLINT

SITE void lose(void) { filled(300); }
SITE void hold(void) { held = filled(500); }

int main(int count, char **arguments) {
  lose();
  hold();
  scrub_stack();
  int (*call)(void) = dlsym(RTLD_DEFAULT, arguments[count - 1]);
  turned_off = !call;
  if (call) call();
  held = NULL;
  scrub_stack();
}
