#include "events/owners.h"

#include "common/os/sys.h"
#include "events/callout.h"
#include "events/events.h"
#include "host/host.h"
#include "state/image.h"
#include "state/internal.h"

#include <pthread.h>
#include <sys/prctl.h>

/* A thread whose first event comes after its key destructors never says that it is exiting. */
enum { BLIND_PROBES = 2 };

static Lock lock;
static Stream *next_to_probe;
static _Atomic uint32_t exiting_streams; /* Without any, a new thread need not look at each. */
static pthread_key_t exit_key;
static bool has_exit_key;

static void on_thread_exit(void *unused) {
  (void)unused;
  record_fact(RECORD_THREAD_END, NULL, 0);
  for (Stream *stream = own_stream(); stream; stream = stream->nested)
    exiting_streams += !atomic_exchange(&stream->thread_exiting, true);
}

/* For a later key each thread allocates a table, which would be internal memory that the C library
 * frees after a detach, past the hooks. */
void owners_install(void) {
  enum { KEYS_IN_DESCRIPTOR = 32 };
  if (pthread_key_create(&exit_key, on_thread_exit) != 0) return;
  has_exit_key = !host.is_late || exit_key < KEYS_IN_DESCRIPTOR;
  if (!has_exit_key) pthread_key_delete(exit_key);
}

/* One that a thread left in the middle of an event is in no state to be used again. */
static bool is_abandoned(const Stream *stream, long pid) {
  /* Pairs with the release in its last stream_leave(), which hands over the whole stream. */
  return stream != definitions && sys(tgkill, pid, stream->buffer->tid, 0) == -ESRCH &&
         !atomic_load_explicit(&stream->buffer->busy, memory_order_acquire);
}

static Stream *find_abandoned(void) {
  long pid = this_image.pid;
  for (Stream *stream = all_streams; stream && exiting_streams; stream = stream->next)
    if (stream->thread_exiting && is_abandoned(stream, pid)) return stream;
  for (int i = 0; i < BLIND_PROBES; i++) {
    Stream *stream = next_to_probe ?: all_streams;
    next_to_probe = stream->next;
    if (is_abandoned(stream, pid)) return stream;
  }
  return NULL;
}

static Stream *add_stream(void) {
  Trouble trouble;
  ThreadStream *added = (ThreadStream *)stream_create(sizeof *added, &trouble);
  if (!added) {
    image_stop(trouble);
    return NULL;
  }
  dictionary_init(&added->dictionary);
  walker_init(&added->walker);
  return &added->stream;
}

static Stream *take_stream(uint32_t tid) {
  lock_take(&lock);
  Stream *stream = find_abandoned() ?: add_stream();
  if (stream) {
    stream->buffer->tid = tid;
    exiting_streams -= atomic_exchange(&stream->thread_exiting, false);
    stream->outlived_end = false;
    stream->nested = NULL;
  }
  lock_release(&lock);
  return stream;
}

/* A vfork child borrows its parent's thread, and only that thread's tid is any use to us. */
static uint32_t own_tid(void) {
  if (image_is_caller()) return (uint32_t)sys(gettid);
  return (uint32_t)thread_tid(pthread_self());
}

static Stream *claim(RecordType announcement) {
  char name[THREAD_NAME_BYTES] = "";
  uint32_t tid = own_tid();
  Stream *stream = take_stream(tid);
  if (!stream) return NULL;
  sys(prctl, PR_GET_NAME, name);
  if (stream_stamp(stream)) stream_put(stream, announcement, FIELDS(NUMBER(tid), text_field(name)));
  stream->checkpoint = 0; /* So that the first event samples resident memory. */
  return stream;
}

/* Fills the empty place in the thread's chain of streams. */
static void claim_into(Stream **place) {
  internal_begin();
  bool first = place == &this_thread.stream;
  if (!*place) *place = claim(first ? RECORD_THREAD : RECORD_THREAD_NESTED);
  if (first && has_exit_key) pthread_setspecific(exit_key, &exit_key);
  internal_end();
}

static void enter_era(uint32_t era) {
  shield_begin();
  if (this_thread.stream_era != era) this_thread.stream = this_thread.ready = NULL;
  this_thread.stream_era = era;
  shield_end();
}

Stream *stream_enter(void) {
  uint32_t era = this_process.recording;
  if (!era) return NULL;
  if (this_thread.stream_era != era) enter_era(era);
  Stream **place = &this_thread.stream;
  while (*place && (*place)->busy && !callout_end_if_abandoned(*place)) place = &(*place)->nested;
  if (!*place) claim_into(place);
  if (!*place) return NULL;
  if (!this_thread.internal) this_thread.ready = this_thread.stream;
  stream_set_busy(*place, true);
  return *place;
}

void record_fact(RecordType type, const Field *fields, size_t count) {
  Stream *stream = stream_enter();
  if (!stream) return;
  if (stream_catch_up(stream)) stream_put(stream, type, fields, count);
  stream_leave(stream);
}

int thread_tid(pthread_t thread) {
  enum { CLOCK_KIND_BITS = 3 }; /* A thread's CPU clock is ~tid, followed by the clock's kind. */
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> CLOCK_KIND_BITS) : 0;
}

bool any_thread_is_in_hook(void) {
  for (const Stream *stream = all_streams; stream; stream = stream->next)
    if (stream->busy) return true;
  return false;
}

bool image_has_heap(void) {
  for (const Stream *stream = all_streams; stream; stream = stream->next)
    if (stream->codec.last_allocated) return true;
  return this_image.inherited_heap;
}

void owners_after_fork(bool in_use) {
  for (Stream *stream = all_streams; in_use && stream; stream = stream->next)
    stream->inherited = true;
  exiting_streams = 0;
  all_streams = definitions = next_to_probe = NULL;
  this_thread.stream = this_thread.ready = NULL;
  lock = (Lock){0};
}
