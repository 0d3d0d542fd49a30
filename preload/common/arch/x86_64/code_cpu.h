/* x86-64 code that has no unwind information. */
#ifndef HEAPLEDGER_ARCH_CODE_CPU_H
#define HEAPLEDGER_ARCH_CODE_CPU_H

#include "common/arch/code.h"

enum { LONGEST_CALL_BYTES = 7 };
/* GO_SAVES_BP: asmcgocall keeps its caller's BP just below its SP on the goroutine's stack. */
enum { GO_DEPTH_WORD = -1, GO_SAVES_BP = false };
/* Whether Go may move a stack, and leave the frame pointers in it as they were. */
enum { GO_LEAVES_BP_STALE = false };

#endif
