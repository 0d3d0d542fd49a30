/* A joinable thread keeps its stack until it is joined or detached. These hooks record both ends,
 * after the real call, and run no code on the new thread. So a thread may have detached itself, or
 * its stack have been used again, before a record is written: the analyzer pairs them by count. */
#include "hooks/threads.h"

#include "events/events.h"
#include "events/pause.h"
#include "file/descriptors.h"
#include "file/kernel_copy.h"
#include "host/host.h"
#include "lifecycle/python_end.h"
#include "lifecycle/start.h"
#include "scan_cpu.h"

#include <link.h>

/* When a thread ends, glibc gives back all of its stack but this much and the thread's TLS. */
enum { KEPT_FRAME_BYTES = 16 << 10 };
static size_t kept_bytes = KEPT_FRAME_BYTES;

static int add_static_tls(struct dl_phdr_info *module, size_t size, void *bytes) {
  (void)size;
  for (size_t i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)bytes += module->dlpi_phdr[i].p_memsz;
  return 0;
}

void threads_install(void) {
  size_t tls_bytes = 0;
  dl_iterate_phdr(add_static_tls, &tls_bytes);
  kept_bytes += page_down(tls_bytes);
}

/* A handle is the address of the thread's descriptor, which lies above all frames on its stack. */
static uintptr_t kept_start(pthread_t thread) {
  return page_up(thread + 1) - (TLS_DIRECTION < 0 ? kept_bytes : KEPT_FRAME_BYTES);
}

static uintptr_t read_if_mapped(uintptr_t address) {
  uintptr_t word = 0;
  kernel_copy(&word, address, sizeof word);
  return word;
}

/* The new thread may have freed the memory that holds its handle already. Then this is 0. */
static pthread_t read_handle(const pthread_t *place) {
  pthread_t thread = read_if_mapped((uintptr_t)place);
  bool is_plausible = thread && thread % sizeof thread == 0;
  if (!is_plausible) return 0;
  uintptr_t self = read_if_mapped(thread + DESCRIPTOR_SELF_OFFSET);
  return self == thread + DESCRIPTOR_SELF_TARGET ? thread : 0;
}

typedef enum { STARTS_DETACHED, ON_SUPPLIED_STACK, ON_NEW_STACK } ThreadKind;

static ThreadKind kind_of(const pthread_attr_t *attributes) {
  if (!attributes) return ON_NEW_STACK;
  int state = PTHREAD_CREATE_JOINABLE;
  pthread_attr_getdetachstate(attributes, &state);
  if (state == PTHREAD_CREATE_DETACHED) return STARTS_DETACHED;
  /* glibc keeps the stack's end, and subtracts the size even from none. */
  void *start = NULL;
  size_t bytes = 0;
  pthread_attr_getstack(attributes, &start, &bytes);
  return start && (uintptr_t)start + bytes ? ON_SUPPLIED_STACK : ON_NEW_STACK;
}

static void record_creation(const pthread_t *place, ThreadKind kind, Caller caller) {
  pthread_t thread = kind != STARTS_DETACHED && this_process.recording ? read_handle(place) : 0;
  Stream *stream = thread ? stream_enter() : NULL;
  if (!stream) return;
  size_t bytes = kind == ON_NEW_STACK && !is_paused() ? kept_bytes : 0;
  stream_put_with_stack(stream, caller, RECORD_STACK_TAKE,
                        FIELDS(NUMBER(kept_start(thread)), NUMBER(bytes)));
  stream_leave(stream);
}

static void expect_thread(void) {
  image_ensure_started();
  if (this_process.recording) descriptors_expect_threads();
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument) {
  expect_thread();
  ThreadKind kind = kind_of(attributes);
  int error = real.pthread_create(thread, attributes, body, argument);
  if (!error) record_creation(thread, kind, THIS_CALLER());
  return error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument) {
  expect_thread();
  int error = real.thrd_create(thread, body, argument);
  if (!error) record_creation(thread, ON_NEW_STACK, THIS_CALLER());
  return error;
}

static void record_return(pthread_t thread, Caller caller) {
  Stream *stream = stream_enter();
  if (!stream) return;
  if (stream_prepare(stream))
    stream_put_release(stream, caller, RECORD_STACK_RETURN, FIELDS(NUMBER(kept_start(thread))));
  stream_leave(stream);
}

/* No stream is held during the real call, which may wait for ever or be cancelled. */
#define DEFINE_RETURNING_HOOK(name, parameters, ...)                                               \
  EXPORT int name parameters {                                                                     \
    image_ensure_started();                                                                        \
    int error = real.name(__VA_ARGS__);                                                            \
    if (!error) record_return(thread, THIS_CALLER());                                              \
    return error;                                                                                  \
  }

_Static_assert(thrd_success == 0, "C11's calls succeed as POSIX's do");

// clang-format off
DEFINE_RETURNING_HOOK(pthread_detach, (pthread_t thread), thread)
DEFINE_RETURNING_HOOK(pthread_join, (pthread_t thread, void **result), thread, result)
DEFINE_RETURNING_HOOK(pthread_tryjoin_np, (pthread_t thread, void **result), thread, result)
DEFINE_RETURNING_HOOK(pthread_timedjoin_np,
                      (pthread_t thread, void **result, const struct timespec *deadline),
                      thread, result, deadline)
DEFINE_RETURNING_HOOK(pthread_clockjoin_np,
                      (pthread_t thread, void **result, clockid_t clock,
                       const struct timespec *deadline),
                      thread, result, clock, deadline)
DEFINE_RETURNING_HOOK(thrd_detach, (thrd_t thread), thread)
DEFINE_RETURNING_HOOK(thrd_join, (thrd_t thread, int *result), thread, result)
// clang-format on

EXPORT void pthread_exit(void *result) {
  image_ensure_started();
  python_end_await();
  real.pthread_exit(result);
  __builtin_unreachable();
}
