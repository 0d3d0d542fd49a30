/* What sending a stopped thread on an errand needs to know about x86-64. */
#ifndef HEAPLEDGER_ARCH_ERRAND_CPU_H
#define HEAPLEDGER_ARCH_ERRAND_CPU_H

#include "common/arch/errand.h"
#include "pause_cpu.h"

/* Machine code to look for in the process. */
#define CODE_OF_SYSTEM_CALL "\x0f\x05\xc3" /* syscall; ret */
#define CODE_OF_SIGRETURN                                                                          \
  "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" /* As glibc, musl and Go have it. */

#endif
