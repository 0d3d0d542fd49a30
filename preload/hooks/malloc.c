/* The C allocation functions, but for realloc. */
#include "hooks/allocate.h"

EXPORT void *malloc(size_t size) { return allocate_bytes(size); }

EXPORT void free(void *block) { release(block); }

/* C23's. The size is only a hint, and the C library may be too old to have them. */
EXPORT void free_sized(void *block, size_t size) {
  (void)size;
  release(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size) {
  (void)alignment, (void)size;
  release(block);
}

static void *call_calloc(AllocatorCall *request) {
  return real.calloc(request->count, request->each);
}

static NOINLINE void *allocate_zeroed(size_t count, size_t each, size_t size, Caller caller) {
  AllocatorCall request = {
      .call = call_calloc, .size = size, .count = count, .each = each, .callee = CALLEE_CALLOC};
  return allocate_slowly(&request, caller);
}

EXPORT void *calloc(size_t count, size_t each) {
  size_t size = 0;
  if (__builtin_mul_overflow(count, each, &size)) size = SIZE_MAX;
  if (sampling_skips(size)) return real.calloc(count, each);
  return allocate_zeroed(count, each, size, THIS_CALLER());
}

static void *call_posix_memalign(AllocatorCall *request) {
  void *block = NULL;
  request->error = real.posix_memalign(&block, request->alignment, request->size);
  return request->error ? NULL : block;
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
  AllocatorCall request = {.call = call_posix_memalign,
                           .size = size,
                           .alignment = alignment,
                           .callee = CALLEE_POSIX_MEMALIGN};
  void *block = allocate(&request, THIS_CALLER());
  if (!request.error) *result = block;
  return request.error;
}

static void *call_aligned_alloc(AllocatorCall *request) {
  return real.aligned_alloc(request->alignment, request->size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  AllocatorCall request = {.call = call_aligned_alloc,
                           .size = size,
                           .alignment = alignment,
                           .callee = CALLEE_ALIGNED_ALLOC};
  return allocate(&request, THIS_CALLER());
}

static void *call_memalign(AllocatorCall *request) {
  return real.memalign(request->alignment, request->size);
}

EXPORT void *memalign(size_t alignment, size_t size) {
  AllocatorCall request = {
      .call = call_memalign, .size = size, .alignment = alignment, .callee = CALLEE_MEMALIGN};
  return allocate(&request, THIS_CALLER());
}

static void *call_valloc(AllocatorCall *request) { return real.valloc(request->size); }

EXPORT void *valloc(size_t size) {
  AllocatorCall request = {
      .call = call_valloc, .size = size, .alignment = page_bytes(), .callee = CALLEE_VALLOC};
  return allocate(&request, THIS_CALLER());
}

void note_use_of_slack(void) {
  static _Atomic uint32_t noted_era;
  if (likely(atomic_load_explicit(&noted_era, memory_order_relaxed) == this_image.era)) return;
  image_ensure_started();
  record_fact(RECORD_USABLE_SIZE, NULL, 0);
  noted_era = this_image.era;
}

EXPORT size_t malloc_usable_size(void *block) {
  note_use_of_slack();
  return real.malloc_usable_size(block);
}

static void *call_pvalloc(AllocatorCall *request) { return real.pvalloc(request->size); }

EXPORT void *pvalloc(size_t size) {
  note_use_of_slack();
  AllocatorCall request = {
      .call = call_pvalloc, .size = size, .alignment = page_bytes(), .callee = CALLEE_PVALLOC};
  return allocate(&request, THIS_CALLER());
}
