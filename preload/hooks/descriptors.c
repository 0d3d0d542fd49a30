/* To the program, the recorder's pinned descriptors are not open: it cannot close them, and it can
 * have their numbers. */
#include "hooks/descriptors.h"

#include "common/os/sys.h"
#include "file/descriptors.h"
#include "host/host.h"
#include "lifecycle/start.h"

static void begin(void) {
  image_ensure_started();
  descriptors_renumbering_begin();
}

static int end(int result) {
  descriptors_renumbering_end();
  return result;
}

EXPORT int close(int fd) {
  begin();
  return end(real.close(descriptor_is_pinned(fd) ? -1 : fd));
}

/* A program that looks for a function finds our hook even where the C library has none. */
static int forward_close_range(unsigned first, unsigned last, int flags) {
  return real.close_range ? real.close_range(first, last, flags)
                          : (int)real.syscall(__NR_close_range, first, last, flags);
}

static void close_between(int first, int past) {
  if (past > first && sys(close_range, first, past - 1, 0) < 0)
    for (int fd = first; fd < past; fd++) sys(close, fd);
}

static int close_around_pins(unsigned first, unsigned last, int flags) {
  for (int pinned; (pinned = descriptors_next_pinned(first)) >= 0 && (unsigned)pinned <= last;) {
    if ((unsigned)pinned > first && forward_close_range(first, (unsigned)pinned - 1, flags) < 0)
      return -1;
    if ((unsigned)pinned == last) return 0;
    first = (unsigned)pinned + 1;
  }
  return forward_close_range(first, last, flags);
}

EXPORT int close_range(unsigned first, unsigned last, int flags) {
  begin();
  return end(close_around_pins(first, last, flags));
}

EXPORT void closefrom(int first) {
  begin();
  if (first < 0) first = 0;
  for (int pinned; (pinned = descriptors_next_pinned((unsigned)first)) >= 0; first = pinned + 1)
    close_between(first, pinned);
  if (real.closefrom)
    real.closefrom(first);
  else
    close_between(first, getdtablesize());
  end(0);
}

EXPORT int dup2(int from, int to) {
  begin();
  descriptors_vacate(to);
  return end(real.dup2(descriptor_is_pinned(from) ? -1 : from, to));
}

EXPORT int dup3(int from, int to, int flags) {
  begin();
  descriptors_vacate(to);
  return end(real.dup3(descriptor_is_pinned(from) ? -1 : from, to, flags));
}

static bool is_replacing_call(long number) { return number == CALL_DUP2 || number == __NR_dup3; }

bool is_renumbering_call(long number) {
  return number == __NR_close || number == __NR_close_range || is_replacing_call(number);
}

long renumber_by_number(long number, long first, long second, long third) {
  begin();
  if (is_replacing_call(number)) descriptors_vacate((int)second);
  return end((int)real.syscall(number, first, second, third));
}
