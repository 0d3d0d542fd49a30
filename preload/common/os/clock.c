#include "common/os/clock.h"

#include "common/os/sys.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

static int read_by_system_call(clockid_t clock, struct timespec *time) {
  *time = (struct timespec){0};
  return (int)sys(clock_gettime, clock, time);
}

int (*clock_read)(clockid_t, struct timespec *) = read_by_system_call;
const volatile struct timespec *clock_coarse;

void clock_find_vdso(void) {
  Dl_info info;
  void *vdso = NULL;
  if (!dladdr1((void *)getauxval(AT_SYSINFO_EHDR), &info, &vdso, RTLD_DL_LINKMAP)) return;
  void *function = dlsym(vdso, ARCH_VDSO_CLOCK_GETTIME);
  if (function) clock_read = function;
}

uint64_t clock_tick_by_call(void) {
  struct timespec time;
  clock_read(CLOCK_MONOTONIC_COARSE, &time);
  return tick_of(&time);
}

static const volatile struct timespec *find_in_page(uintptr_t page, uint64_t tick) {
  if (!sys_is_readable(page)) return NULL;
  for (uintptr_t at = page; at + sizeof(struct timespec) <= page + SMALLEST_PAGE_BYTES;
       at += sizeof at)
    if (tick_of((const struct timespec *)at) == tick) return (const struct timespec *)at;
  return NULL;
}

/* Calling the vDSO would be a tenth of an event's cost. Its data lies just below it, in a layout
 * that differs between kernels, so the clock is found by its value. Where it is not found, as in a
 * time namespace, clock_tick() makes the call. */
void clock_find_coarse(void) {
  enum { DATA_PAGES = 8, ATTEMPTS = 2 };
  uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
  const volatile struct timespec *found = NULL;
  for (int attempt = 0; vdso && !found && attempt < ATTEMPTS; attempt++) {
    uint64_t tick = clock_tick_by_call();
    for (uintptr_t depth = 1; !found && depth <= DATA_PAGES; depth++)
      found = find_in_page(vdso - depth * page_bytes(), tick);
    if (tick == clock_tick_by_call()) break;
  }
  clock_coarse = found;
}

bool clock_cycles_agree(void) {
  if (!*ARCH_CYCLES_CLOCKSOURCE) return false;
  char sources[128] = " ";
  int fd = sys_open(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    O_RDONLY);
  if (fd < 0) return false;
  sys_read_text(fd, sources + 1, sizeof sources - 1);
  sys(close, fd);
  return strstr(sources, " " ARCH_CYCLES_CLOCKSOURCE " ") != NULL;
}
