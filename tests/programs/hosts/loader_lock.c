/* One thread allocates inside dl_iterate_phdr, and so under the loader's lock, while another loads
 * and unloads a plugin. A tracer that asks the loader anything under a lock of its own deadlocks.
 *
 * library: libguest.so
 * expect: live module_list<visit_module<list_modules 20000
 * expect: live plugin_site<greet<reload_plugin 4500
 * expect: live module_name 0
 */
#include "host.h"

#ifdef LIBRARY
SITE(plugin_site)

FRAME void greet(void) { plugin_site(9); }
#else
#include <link.h>

SITE(module_list)
SITE(module_name)

static pthread_barrier_t start;

FRAME static int visit_module(struct dl_phdr_info *module, size_t size, void *list) {
  (void)size;
  if (!*(void **)list) *(void **)list = module_list(4);
  free(strcpy(module_name(strlen(module->dlpi_name) + 1), module->dlpi_name));
  return 0;
}

FRAME static void *list_modules(void *unused) {
  pthread_barrier_wait(&start);
  for (int i = 0; i < 5000; i++) {
    void *list = NULL;
    dl_iterate_phdr(visit_module, &list);
    if (i % 10 == 0) usleep(1); /* Keeps pace with the other thread. */
  }
  return unused;
}

FRAME static void *reload_plugin(void *unused) {
  pthread_barrier_wait(&start);
  for (int i = 0; i < 500; i++) {
    void *plugin = load_plugin("libguest.so");
    void (*greet)(void) = dlsym(plugin, "greet");
    greet();
    dlclose(plugin);
  }
  return unused;
}

int main(void) {
  pthread_barrier_init(&start, NULL, 2);
  pthread_t lister = start_thread(list_modules, NULL), loader = start_thread(reload_plugin, NULL);
  pthread_join(lister, NULL);
  pthread_join(loader, NULL);
  puts("both finished");
}
#endif
