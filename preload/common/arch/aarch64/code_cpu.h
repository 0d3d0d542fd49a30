/* aarch64 code that has no unwind information. */
#ifndef HEAPLEDGER_ARCH_CODE_CPU_H
#define HEAPLEDGER_ARCH_CODE_CPU_H

#include "common/arch/code.h"

enum { LONGEST_CALL_BYTES = 4 };
enum { GO_DEPTH_WORD = 1, GO_SAVES_BP = true };
enum { GO_LEAVES_BP_STALE = true }; /* As Go 1.19 does. */

#endif
