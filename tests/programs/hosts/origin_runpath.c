/* dlopen searches the RUNPATH of whoever calls it. If a tracer wraps dlopen, the wrapper becomes
 * the caller, and a plugin that the program finds through $ORIGIN is no longer found.
 *
 * library: plugins/libcodec.so
 * flags: -Wl,--enable-new-dtags
 * runpath: $ORIGIN/plugins
 * expect: live codec_tables<open_codec<main 111
 */
#include "host.h"

#ifdef LIBRARY
SITE(codec_tables)

FRAME void open_codec(void) { codec_tables(111); }
#else
int main(void) {
  void *plugin = dlopen("libcodec.so", RTLD_NOW);
  CHECK(plugin != NULL);
  void (*open_codec)(void) = dlsym(plugin, "open_codec");
  open_codec();
  puts("codec found");
}
#endif
