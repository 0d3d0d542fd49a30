/* What pausing a thread needs to know about aarch64.
 *
 * Its kernel decides whether to restart a call before the thread stops, and then forgets the call:
 * - Registers cannot make a call restart "unless a handler runs". So the thread is put before the
 *   call, and pause/rewind.h leads it into that.
 * - A thread behind a call may as well have come from a signal handler. See cpu_confirm_call(). */
#ifndef HEAPLEDGER_ARCH_PAUSE_CPU_H
#define HEAPLEDGER_ARCH_PAUSE_CPU_H

#include "common/arch/pause.h"

enum { CPU_RESTARTS_BEFORE_STOP = true, CPU_FINISHES_WITH_SHADOW_STACK = false };

/* What the entry of the finisher calls. */
#define CPU_FINISHING_CALLS , __NR_rt_sigreturn, __NR_sigaltstack

#endif
