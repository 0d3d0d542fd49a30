/* A plugin loaded with RTLD_DEEPBIND binds straight to libc's malloc. Blocks cross between it and
 * the program in both directions. They are traced, or the recording says what was missed.
 *
 * library: libdeep.so
 * allow: incomplete
 * expect: live in_plugin<exchange<main 111
 * expect: live in_program 0
 */
#include "host.h"

#ifdef LIBRARY
SITE(in_plugin)

FRAME void *exchange(void *block) {
  free(block);
  in_plugin(111);
  return in_plugin(300);
}
#else
SITE(in_program)

int main(void) {
  void *plugin = dlopen(BUILD_DIR "/libdeep.so", RTLD_NOW | RTLD_DEEPBIND);
  CHECK(plugin != NULL);
  void *(*exchange)(void *) = dlsym(plugin, "exchange");
  free(exchange(in_program(200)));
  puts("exchanged");
}
#endif
