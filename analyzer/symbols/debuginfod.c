#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

/* Loaded on demand: it brings in curl and its TLS libraries, which would slow every start. */
static void *client_library(void) { return dlopen("libdebuginfod.so.1", RTLD_LAZY); }

const char *debuginfod_obstacle(void) {
  const char *servers = g_getenv("DEBUGINFOD_URLS");
  if (!servers || !*servers) return "--debuginfod has no effect: DEBUGINFOD_URLS names no server.";
  if (!client_library()) return "--debuginfod has no effect: libdebuginfod.so.1 is not installed.";
  return NULL;
}

char *debuginfod_fetch(const uint8_t *build_id, size_t bytes) {
  void *library = client_library();
  if (!library) return NULL;
  void *(*begin)(void) = dlsym(library, "debuginfod_begin");
  int (*find)(void *, const uint8_t *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
  void (*end)(void *) = dlsym(library, "debuginfod_end");
  void *client = begin && find && end ? begin() : NULL;
  if (!client) return NULL;

  char *path = NULL;
  int descriptor = find(client, build_id, (int)bytes, &path);
  end(client);
  if (descriptor >= 0) close(descriptor);
  return path;
}
