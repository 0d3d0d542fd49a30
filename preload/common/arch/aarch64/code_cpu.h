/* aarch64 code that has no unwind information. */
#ifndef HEAPLEDGER_ARCH_CODE_CPU_H
#define HEAPLEDGER_ARCH_CODE_CPU_H

#include "common/arch/code.h"

enum { LONGEST_CALL_BYTES = 4 };
enum { GO_DEPTH_WORD = 1 };

/* Go keeps a frame's record astride its SP. */
static inline uintptr_t cpu_go_frame_pointer(uintptr_t sp, uintptr_t stale_bp) {
  (void)stale_bp;
  return sp - sizeof(uintptr_t);
}

#endif
