/* What sending a stopped thread on an errand needs to know about aarch64. */
#ifndef HEAPLEDGER_ARCH_ERRAND_CPU_H
#define HEAPLEDGER_ARCH_ERRAND_CPU_H

#include "common/arch/errand.h"
#include "pause_cpu.h"

/* Machine code to look for in the process. */
#define CODE_OF_SYSTEM_CALL "\x01\x00\x00\xd4\xc0\x03\x5f\xd6" /* svc #0; ret */
#define CODE_OF_SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4"   /* The vDSO has it. */

#endif
