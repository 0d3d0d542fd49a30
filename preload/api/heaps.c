/* Pools and root heaps. */
#include "api/call.h"
#include "api/calls.h"
#include "events/declarations.h"
#include "events/pause.h"

/* This also keeps a program's mistakes away from the malloc and mmap heaps. */
static bool check_heap(unsigned heap) {
  if (likely(is_declared_heap(heap))) return true;
  call_misused(MISUSE_BAD_ARGUMENT);
  return false;
}

static void release(Caller caller, RecordType type, const Field *fields, size_t count) {
  Stream *stream = call_enter();
  if (!stream) return;
  stream_put_release(stream, caller, type, fields, count);
  stream_leave(stream);
}

unsigned api_heap_create(const char *name, unsigned parent, unsigned category) {
  image_ensure_started();
  if (!name) call_misused(MISUSE_BAD_ARGUMENT);
  if (parent > HEAP_MMAP && !check_heap(parent)) parent = 0;
  return declare_heap(name ?: "unnamed", parent, category);
}

void api_heap_reset(unsigned heap) {
  if (check_heap(heap)) release(THIS_CALLER(), RECORD_POOL_RESET, FIELDS(NUMBER(heap)));
}

/* The reset comes first: once the heap is retired, another thread may be given its id. */
void api_heap_destroy(unsigned heap) {
  if (!check_heap(heap)) return;
  release(THIS_CALLER(), RECORD_POOL_RESET, FIELDS(NUMBER(heap)));
  if (!retire_heap(heap)) call_misused(MISUSE_BAD_ARGUMENT);
}

void api_heap_backing(unsigned heap, const void *block) {
  if (block && check_heap(heap))
    call_record(RECORD_POOL_BACKING, FIELDS(NUMBER(heap), NUMBER(address_of(block))));
}

void api_heap_allocate(unsigned heap, const void *block, size_t bytes) {
  Stream *stream = block && check_heap(heap) && !is_paused() ? call_enter() : NULL;
  if (!stream) return;
  stream_put_with_stack(stream, THIS_CALLER(), RECORD_POOL_ALLOCATE,
                        FIELDS(NUMBER(heap), NUMBER(address_of(block)), NUMBER(bytes)));
  stream_leave(stream);
}

void api_heap_free(unsigned heap, const void *block) {
  if (block && check_heap(heap))
    release(THIS_CALLER(), RECORD_POOL_FREE, FIELDS(NUMBER(heap), NUMBER(address_of(block))));
}
