/* A plugin is unloaded and another takes its address. Their code lies at the same offsets, but
 * under other names and with other frame sizes, so whatever was learnt about an address is now
 * wrong.
 *
 * library: libred.so -DWORK=red_work -DSIZE=111 -DFRAME_BYTES=256
 * library: libtan.so -DWORK=tan_work -DSIZE=222 -DFRAME_BYTES=1024
 * expect: live red_work<plugin_entry<use_plugin<first_job<main 111
 * expect: live tan_work<plugin_entry<use_plugin<second_job<main 222
 * expect: live red_work 111
 * expect: live tan_work 222
 */
#include "host.h"

#ifdef LIBRARY
FRAME static void WORK(void) {
  char scratch[FRAME_BYTES];
  memset(keep(scratch), 0x5a, sizeof scratch);
  keep(malloc(SIZE));
}

FRAME void plugin_entry(void) { WORK(); }
#else
FRAME static void use_plugin(const char *name) {
  void *plugin = load_plugin(name);
  void (*entry)(void) = dlsym(plugin, "plugin_entry");
  fprintf(stderr, "%s is at %p\n", name, (void *)entry); /* Not on stdout, as addresses vary. */
  entry();
  CHECK(dlclose(plugin) == 0);
}

FRAME static void first_job(void) { use_plugin("libred.so"); }
FRAME static void second_job(void) { use_plugin("libtan.so"); }

int main(void) {
  first_job();
  second_job();
  puts("both unloaded");
}
#endif
