/* Threads' names. */
#include "common/os/sys.h"
#include "events/events.h"
#include "hooks/seccomp.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/image.h"

#include <stdarg.h>

EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
  image_ensure_started();
  int tid = thread_tid(thread);
  int error = real.pthread_setname_np(thread, name);
  if (!error && tid) record_fact(RECORD_THREAD_NAME, FIELDS(NUMBER(tid), text_field(name)));
  return error;
}

static void record_own_name(void) {
  char name[THREAD_NAME_BYTES] = "";
  sys(prctl, PR_GET_NAME, name);
  record_fact(RECORD_THREAD_NAME, FIELDS(NUMBER(sys(gettid)), text_field(name)));
}

EXPORT int prctl(int option, ...) {
  unsigned long arguments[4];
  va_list rest;
  va_start(rest, option);
  for (size_t i = 0; i < COUNT_OF(arguments); i++) arguments[i] = va_arg(rest, unsigned long);
  va_end(rest);

  image_ensure_started();
  seccomp_inspect_prctl((uintptr_t)option, arguments[0], arguments[1]);
  int result = real.prctl(option, arguments[0], arguments[1], arguments[2], arguments[3]);
  if (option == PR_SET_NAME && result == 0 && this_process.recording && image_is_caller())
    record_own_name();
  return result;
}
