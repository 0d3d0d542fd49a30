/* A library loaded with RTLD_DEEPBIND, or into a namespace of its own, calls the allocator without
 * passing our hooks. These hooks only note that. They jump to the real function, which searches the
 * RUNPATH of whoever it returns to. */
#include "events/events.h"
#include "host/host.h"
#include "lifecycle/start.h"

__attribute__((used)) void *inspect_dlopen(const char *path, int mode) {
  image_ensure_started();
  if (path && mode & RTLD_DEEPBIND) record_gap(GAP_DEEPBIND, path);
  return real.dlopen;
}

__attribute__((used)) void *inspect_dlmopen(Lmid_t space, const char *path, int mode) {
  image_ensure_started();
  if (path && (space != LM_ID_BASE || mode & RTLD_DEEPBIND)) record_gap(GAP_DEEPBIND, path);
  return real.dlmopen;
}

ARCH_INSPECTING_HOOK(dlopen, inspect_dlopen);
ARCH_INSPECTING_HOOK(dlmopen, inspect_dlmopen);

/* AddressSanitizer's shared runtime refuses to start behind a preloaded library. */
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; } // NOLINT
