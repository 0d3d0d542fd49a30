/* To the program, the recorder's pinned descriptors are not open: it cannot close them, and it can
 * have their numbers. */
#include "file/descriptors.h"

#include "common/os/sys.h"
#include "host/host.h"
#include "lifecycle/start.h"

EXPORT int close(int fd) {
  image_ensure_started();
  return real.close(descriptor_is_pinned(fd) ? -1 : fd);
}

/* A program that looks for a function finds our hook even where the C library has none. */
static int forward_close_range(unsigned first, unsigned last, int flags) {
  return real.close_range ? real.close_range(first, last, flags)
                          : (int)real.syscall(__NR_close_range, first, last, flags);
}

static void close_between(int first, int end) {
  if (end > first && sys(close_range, first, end - 1, 0) < 0)
    for (int fd = first; fd < end; fd++) sys(close, fd);
}

EXPORT int close_range(unsigned first, unsigned last, int flags) {
  image_ensure_started();
  for (int pinned; (pinned = descriptors_next_pinned(first)) >= 0 && (unsigned)pinned <= last;) {
    if ((unsigned)pinned > first && forward_close_range(first, (unsigned)pinned - 1, flags) < 0)
      return -1;
    if ((unsigned)pinned == last) return 0;
    first = (unsigned)pinned + 1;
  }
  return forward_close_range(first, last, flags);
}

EXPORT void closefrom(int first) {
  image_ensure_started();
  if (first < 0) first = 0;
  for (int pinned; (pinned = descriptors_next_pinned((unsigned)first)) >= 0; first = pinned + 1)
    close_between(first, pinned);
  if (real.closefrom)
    real.closefrom(first);
  else
    close_between(first, getdtablesize());
}

EXPORT int dup2(int from, int to) {
  image_ensure_started();
  descriptors_vacate(to);
  return real.dup2(descriptor_is_pinned(from) ? -1 : from, to);
}

EXPORT int dup3(int from, int to, int flags) {
  image_ensure_started();
  descriptors_vacate(to);
  return real.dup3(descriptor_is_pinned(from) ? -1 : from, to, flags);
}
