#include "stream/order.h"

#include "common/os/clock.h"

enum {
  BATON_OPEN = 1,
  /* To lose the baton within so many stamps (a few microseconds) of taking it is contention. */
  CONTENTION_STAMPS = 1024,
};

static bool use_cycles;

void order_start(void) {
  use_cycles = clock_cycles_agree();
  this_process.baton = 0;
}

static uint64_t take_stamp(void) {
  return likely(use_cycles) ? arch_cycles() : atomic_fetch_add(&this_process.order_counter, 1) + 1;
}

static uintptr_t baton_after(uint64_t stamp) {
  return atomic_load_explicit(&this_process.baton + arch_zero_after(stamp), memory_order_acquire);
}

void order_update(Stream *stream) {
  uint64_t stamp = take_stamp();
  for (uintptr_t baton = baton_after(stamp); baton != BATON_OPEN && baton != (uintptr_t)stream;
       baton = baton_after(stamp)) {
    bool contended = baton && stamp - stream->key < CONTENTION_STAMPS;
    atomic_store(&this_process.baton, contended ? BATON_OPEN : (uintptr_t)stream);
    stamp = take_stamp();
  }
  if (unlikely(stamp <= stream->key)) return;
  stream_publish(stream, put_key(stream_cursor(stream), stamp - stream->key));
  stream->key = stamp;
  atomic_store_explicit(&stream->buffer->key, stamp, memory_order_release);
}

void order_retry_baton(Stream *stream) {
  uintptr_t open = BATON_OPEN;
  atomic_compare_exchange_strong(&this_process.baton, &open, (uintptr_t)stream);
  order_update(stream);
}

Cut order_present(void) {
  Cut cut = {0};
  for (const Stream *stream = all_streams; stream; stream = stream->next) {
    uint64_t key = stream->buffer->key;
    cut_include(&cut, (Cut){key, stream->id, stream->buffer->published});
  }
  return cut;
}

Cut order_at_fork(void) {
  Cut cut = {0};
  for (const Stream *stream = all_streams; stream; stream = stream->next)
    cut_include(&cut, (Cut){stream->key, stream->id, stream->published});
  return cut;
}
