/* To the program, the recorder's pinned descriptors are not open: it cannot close them, and it can
 * have their numbers. */
#include "file/descriptors.h"

#include "common/os/sys.h"
#include "process/host.h"
#include "process/start.h"

EXPORT int close(int fd) {
  image_ensure_started();
  return real.close(descriptor_is_pinned(fd) ? -1 : fd);
}

EXPORT int close_range(unsigned first, unsigned last, int flags) {
  image_ensure_started();
  for (int pinned; (pinned = descriptors_next_pinned(first)) >= 0 && (unsigned)pinned <= last;) {
    if ((unsigned)pinned > first && real.close_range(first, (unsigned)pinned - 1, flags) < 0)
      return -1;
    if ((unsigned)pinned == last) return 0;
    first = (unsigned)pinned + 1;
  }
  return real.close_range(first, last, flags);
}

EXPORT void closefrom(int first) {
  image_ensure_started();
  if (first < 0) first = 0;
  for (int pinned; (pinned = descriptors_next_pinned((unsigned)first)) >= 0; first = pinned + 1)
    if (pinned > first && sys(close_range, first, pinned - 1, 0) < 0)
      for (int fd = first; fd < pinned; fd++) sys(close, fd);
  real.closefrom(first);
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
