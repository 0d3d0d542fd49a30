#include "os/clock.h"

#include "os/sys.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

static int read_by_system_call(clockid_t clock, struct timespec *time) {
  *time = (struct timespec){0};
  return (int)sys(clock_gettime, clock, time);
}

int (*clock_read)(clockid_t, struct timespec *) = read_by_system_call;

void clock_find_vdso(void) {
  struct dl_find_object vdso;
  if (_dl_find_object((void *)getauxval(AT_SYSINFO_EHDR), &vdso) != 0) return;
  void *function = dlsym(vdso.dlfo_link_map, ARCH_VDSO_CLOCK_GETTIME);
  if (function) clock_read = function;
}

bool clock_cycles_agree(void) {
  char sources[128] = " ";
  int fd = sys_open(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    O_RDONLY);
  if (fd < 0) return false;
  sys_read_text(fd, sources + 1, sizeof sources - 1);
  sys(close, fd);
  return strstr(sources, " " ARCH_CYCLES_CLOCKSOURCE " ") != NULL;
}
