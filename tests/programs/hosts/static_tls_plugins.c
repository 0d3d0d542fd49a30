/* OpenMP runtimes and graphics drivers have initial-exec thread-local storage, for which the loader
 * keeps little room. This loads such plugins until there is none, and prints how many fitted.
 *
 * library: libsmall.so
 * copies: libsmall.so 40
 * library: liblarge.so -DLARGE
 * copies: liblarge.so 40
 * expect: live afterwards<main 111
 */
#include "host.h"

#ifdef LIBRARY
#ifdef LARGE
enum { WORDS = 25 };
#else
enum { WORDS = 1 };
#endif

static __thread long state[WORDS] __attribute__((tls_model("initial-exec"), aligned(sizeof(long))));

long *plugin_state(void) { return state; }
#else
SITE(afterwards)

enum { COPIES = 40 };

static int load_while_they_fit(const char *name) {
  for (int loaded = 0; loaded < COPIES; loaded++) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%d", BUILD_DIR, name, loaded + 1);
    if (dlopen(path, RTLD_NOW)) continue;
    CHECK(strstr(dlerror(), "static TLS"));
    return loaded;
  }
  return COPIES;
}

int main(void) {
  int large = load_while_they_fit("liblarge.so");
  int small = load_while_they_fit("libsmall.so");
  CHECK(large > 0 && small < COPIES);
  printf("%d large, %d small\n", large, small);
  afterwards(111);
}
#endif
