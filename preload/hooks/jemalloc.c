/* These hooks are not exported: libraries look for the names to tell whether jemalloc is there. */
#include "hooks/jemalloc.h"

#include "hooks/allocate.h"
#include "host/exports.h"

enum { LOG2_ALIGNMENT_MASK = 0x3f }; /* Of the flags. */

static struct {
  void *(*mallocx)(size_t size, int flags);
  void *(*rallocx)(void *block, size_t size, int flags);
  size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
  void (*dallocx)(void *block, int flags);
  void (*sdallocx)(void *block, size_t size, int flags);
} jemalloc;

typedef struct {
  AllocatorCall request; /* First, so that the calls below can find the rest. */
  int flags;
  size_t extra, usable; /* xallocx's. */
} JemallocCall;

static JemallocCall extended(void *(*call)(AllocatorCall *), void *block, size_t size, int flags) {
  size_t alignment = (size_t)1 << (flags & LOG2_ALIGNMENT_MASK);
  return (JemallocCall){
      .request = {.call = call, .block = block, .size = size, .alignment = alignment},
      .flags = flags};
}

static void *call_mallocx(AllocatorCall *request) {
  return jemalloc.mallocx(request->size, ((JemallocCall *)request)->flags);
}

static void *hook_mallocx(size_t size, int flags) {
  JemallocCall call = extended(call_mallocx, NULL, size, flags);
  return allocate(&call.request, THIS_CALLER());
}

static void *call_rallocx(AllocatorCall *request) {
  return jemalloc.rallocx(request->block, request->size, ((JemallocCall *)request)->flags);
}

static void *hook_rallocx(void *block, size_t size, int flags) {
  JemallocCall call = extended(call_rallocx, block, size, flags);
  return resize_slowly(&call.request, THIS_CALLER());
}

/* It resizes in place, to between `size` and `extra` more, or else counts as having failed. */
static void *call_xallocx(AllocatorCall *request) {
  JemallocCall *call = (JemallocCall *)request;
  call->usable = jemalloc.xallocx(request->block, request->size, call->extra, call->flags);
  if (call->usable < request->size) return NULL;
  size_t spare = call->usable - request->size;
  request->size += spare < call->extra ? spare : call->extra;
  return request->block;
}

static size_t hook_xallocx(void *block, size_t size, size_t extra, int flags) {
  JemallocCall call = extended(call_xallocx, block, size, flags);
  call.extra = extra;
  resize_slowly(&call.request, THIS_CALLER());
  return call.usable;
}

static void hook_dallocx(void *block, int flags) {
  Stream *stream = record_release(block, THIS_CALLER());
  jemalloc.dallocx(block, flags);
  if (stream) stream_leave(stream);
}

static void hook_sdallocx(void *block, size_t size, int flags) {
  Stream *stream = record_release(block, THIS_CALLER());
  jemalloc.sdallocx(block, size, flags);
  if (stream) stream_leave(stream);
}

static void *divert(const char *name, const void *hook) {
  void *function = dlsym(RTLD_NEXT, name);
  if (span_has(host.allocator, (uintptr_t)function)) exports_divert(function, hook);
  return function;
}

void jemalloc_install(void) {
  if (host.obstacle || !host.allocator.bytes) return;
  jemalloc.mallocx = divert("mallocx", hook_mallocx);
  jemalloc.rallocx = divert("rallocx", hook_rallocx);
  jemalloc.xallocx = divert("xallocx", hook_xallocx);
  jemalloc.dallocx = divert("dallocx", hook_dallocx);
  jemalloc.sdallocx = divert("sdallocx", hook_sdallocx);
}
