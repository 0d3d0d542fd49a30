/* Blocks held only by a dlopened plugin: from its data, and from its thread-local storage on two
 * threads. The way there leads through glibc's thread vector, which is held by an interior pointer.
 *
 * library: libslots.so plugins/slots.c
 * expect: keep_in_plugin_data  reachable           320
 * expect: keep_on_main         reachable|possible  640
 * expect: keep_on_worker       reachable|possible  960
 * expect: drop_block           lost                80
 * flags: -O1
 */
#include "truth.h"

#include <dlfcn.h>

typedef void **slot_function(void);

static slot_function *thread_slot, *global_slot;

SITE void keep_in_plugin_data(void **slot) { *slot = filled(320); }
SITE void keep_on_main(void **slot) { *slot = filled(640); }
SITE void keep_on_worker(void **slot) { *slot = filled(960); }
SITE void drop_block(void) { filled(80); }

static void *worker(void *settled) {
  keep_on_worker(thread_slot());
  scrub_stack();
  settle(settled);
}

int main(void) {
  void *plugin = used(dlopen(BUILD_DIR "/libslots.so", RTLD_NOW));
  thread_slot = (slot_function *)used(dlsym(plugin, "plugin_thread_slot"));
  global_slot = (slot_function *)used(dlsym(plugin, "plugin_global_slot"));

  start_thread(worker);
  keep_in_plugin_data(global_slot());
  keep_on_main(thread_slot());
  drop_block();
  scrub_stack();
  return 0;
}
