/* System calls made directly: they leave errno alone, are no cancellation points, and reach no
 * other library's wrappers. A failure is returned as minus its errno. */
#ifndef HEAPLEDGER_ARCH_SYSCALL_H
#define HEAPLEDGER_ARCH_SYSCALL_H

#include "common/arch/pages.h"

#include <sys/syscall.h>

#ifndef __NR_close_range
#define __NR_close_range 436 // NOLINT: Linux 5.9 gave it this number on every CPU.
#endif

/* sys(name, up to six arguments) */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...)                                                    \
  arch_syscall(__NR_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#endif
