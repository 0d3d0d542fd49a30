/* Loses an object in GLib's slices, and prints whether this GLib still has any. */
#include "truth.h"

#include <dlfcn.h>

enum { FIRST_MINOR_WITHOUT_SLICES = 76 };

SITE void lose_slice(void *glib) {
  void *(*allocate)(size_t) = dlsym(glib, "g_slice_alloc");
  used(allocate(48));
}

int main(void) {
  void *glib = used(dlopen("libglib-2.0.so.0", RTLD_NOW));
  const unsigned *minor = dlsym(glib, "glib_minor_version");
  say("slices", *minor < FIRST_MINOR_WITHOUT_SLICES);
  lose_slice(glib);
  scrub_stack();
}
