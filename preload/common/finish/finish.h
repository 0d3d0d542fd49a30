/* Makes the rest of a system call that a pause has cut short, and returns what the whole would
 * have.
 *
 * This folder runs in the paused process, on the thread that made the call, once the tracer has let
 * go: so the call may block for as long as it likes, and the tracer may die. To the program the
 * thread is still inside one instruction. So the code here makes only raw system calls, touches no
 * vector register, errno or other global, and needs little stack. */
#ifndef HEAPLEDGER_FINISH_FINISH_H
#define HEAPLEDGER_FINISH_FINISH_H

#include "common/finish/call.h"
#include "pause_cpu.h"

#include <sys/syscall.h>

/* What it may call besides the call that it finishes. A seccomp filter must not punish these. */
#define FINISHING_CALLS                                                                            \
  __NR_clock_gettime, __NR_fcntl, __NR_fstat, __NR_getsockopt, __NR_ioctl, CALL_TO_POLL,           \
      __NR_sendmsg CPU_FINISHING_CALLS

/* For a call whose fate is not CALL_WHOLE. Only the CPU's entry point calls it. */
long finish_call(CutCall *cut);

#endif
