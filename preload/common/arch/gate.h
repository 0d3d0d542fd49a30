/* The gates through which diverted functions reach the recorder. Each CPU's divert_cpu.h has
 *
 *     CPU_DEFINE_GATES(gates, handler, personality)
 *
 * which defines `gates`: GATE_COUNT functions, GATE_BYTES apart. Each calls
 *
 *     void handler(GateCall *call, size_t number_of_the_gate, Caller caller)
 *
 * A compiler that sees the code of a function may keep values in any register which that leaves
 * alone. So a gate saves them all. `personality` is told when an exception passes. */
#ifndef HEAPLEDGER_ARCH_GATE_H
#define HEAPLEDGER_ARCH_GATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The start of what a gate has saved, and will restore. */
typedef struct {
  uintptr_t arguments[6];
  uintptr_t result;
} GateCall;

/* The gates keep vector registers of more than 128 bits too, which is slower. */
extern __attribute__((visibility("hidden"))) bool gates_are_wide;

#define GATE_COUNT 512
#define GATE_BYTES 16

#define GATE_TEXT(value) #value
#define GATE_NUMBER(value) GATE_TEXT(value)
/* In `instruction`, \register is each in turn, and `at` counts from `start`. */
#define GATE_EACH(registers, start, step, instruction)                                             \
  ".set at, " #start "\n .irp register, " registers "\n " instruction "\n .set at, at + " #step    \
  "\n .endr\n"

/* In `entry`, `number` is the gate's. */
// clang-format off
#define GATE_FUNCTIONS(gates, personality, entry, rest)                                            \
  bool gates_are_wide;                                                                             \
  __asm__(".pushsection .text\n .p2align 4\n .globl " #gates "\n .hidden " #gates "\n"             \
          ".type " #gates ", %function\n" #gates ":\n .cfi_startproc\n"                            \
          ".cfi_personality 0x1b, " #personality "\n"                                              \
          ".set number, 0\n .rept " GATE_NUMBER(GATE_COUNT) "\n" entry                             \
          ".p2align 4\n .set number, number + 1\n .endr\n" rest                                    \
          ".cfi_endproc\n .size " #gates ", . - " #gates "\n .popsection")
// clang-format on

#endif
