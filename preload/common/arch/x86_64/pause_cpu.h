/* What pausing a thread needs to know about x86-64. */
#ifndef HEAPLEDGER_ARCH_PAUSE_CPU_H
#define HEAPLEDGER_ARCH_PAUSE_CPU_H

#include "common/arch/pause.h"

/* The kernel goes by the registers as the tracer leaves them. */
enum { CPU_RESTARTS_BEFORE_STOP = false, CPU_FINISHES_WITH_SHADOW_STACK = true };

/* What the entry of the finisher calls, each after a comma. */
#define CPU_FINISHING_CALLS

#endif
