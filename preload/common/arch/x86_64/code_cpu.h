/* x86-64 code that has no unwind information. */
#ifndef HEAPLEDGER_ARCH_CODE_CPU_H
#define HEAPLEDGER_ARCH_CODE_CPU_H

#include "common/arch/code.h"

enum { LONGEST_CALL_BYTES = 7 };
enum { GO_DEPTH_WORD = -1 };

/* The frame pointer that asmcgocall had on the goroutine's stack, with this SP. Before Go 1.21 it
 * has no frame, and this is its caller's. A callback into Go may have moved that stack since C
 * saved BP, so only its low bits still hold. */
static inline uintptr_t cpu_go_frame_pointer(uintptr_t sp, uintptr_t stale_bp) {
  enum { SMALLEST_STACK_BYTES = 2048 }; /* Each is aligned to that. */
  return sp + (stale_bp - sp) % SMALLEST_STACK_BYTES;
}

#endif
