/* What the recorder needs of aarch64 to divert a function. The planner has the instructions. */
#ifndef HEAPLEDGER_DIVERT_CPU_H
#define HEAPLEDGER_DIVERT_CPU_H

#include "arch.h"
#include "common/arch/gate.h"

#include <sys/auxv.h>

enum { CPU_PATCH_REACH = 1 << 26 }; /* Half of a branch's, which leaves room for the module. */

/* The PROT_ flags that a module's note of properties asks for its code: PROT_BTI, if it has landing
 * pads and the CPU checks them. glibc 2.31's headers have none of these names. */
static inline int cpu_code_guard(const void *note, size_t bytes) {
  enum { HEADER_WORDS = 4, HAS_PADS = 1, CHECKS_PADS = 1 << 17, GUARDED = 0x10 };
  const uint32_t features = 0xc0000000;
  const uint32_t *words = note;
  /* A property is its type, its size and its value, padded to 8 bytes. */
  for (size_t i = HEADER_WORDS; i + 2 < bytes / sizeof *words;
       i += 2 + (words[i + 1] + 7UL) / 8 * 2)
    if (words[i] == features)
      return words[i + 2] & HAS_PADS && getauxval(AT_HWCAP2) & CHECKS_PADS ? GUARDED : 0;
  return 0;
}

/* chkfeat clears the bit of a guarded control stack that is on. To older CPUs it is a mere hint. */
static inline bool cpu_has_shadow_stack(void) {
  register uint64_t absent __asm__("x16") = 1;
  __asm__ volatile("hint #40" : "+r"(absent));
  return !absent;
}

static inline void cpu_gates_keep_wide_registers(void) {
  gates_are_wide = getauxval(AT_HWCAP) & HWCAP_SVE;
}

/* x0 is both the first argument and the result. No caller counts on x16 and x17. */
#define GATE_WORDS(instruction)                                                                    \
  GATE_EACH("x0, x1, x2, x3, x4, x5, x0, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x18", 0, 8, \
            instruction " \\register, [sp, #at]")
#define GATE_LOW "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define GATE_ALL GATE_LOW ", 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31"
#define GATE_VECTORS(instruction) GATE_EACH(GATE_ALL, 0, 16, instruction " q\\register, [sp, #at]")
/* Sixteen predicates take the room of two vectors. */
#define GATE_WIDE(instruction)                                                                     \
  GATE_EACH(GATE_LOW, 0, 1, instruction " p\\register, [sp, #at, mul vl]")                         \
  GATE_EACH(GATE_ALL, 2, 1, instruction " z\\register, [sp, #at, mul vl]")
#define GATE_CALL "sub x0, x29, #144\n mov x1, x17\n mov x2, x29\n bl enter_gate\n"

// clang-format off
#define CPU_DEFINE_GATES(gates, handler, personality)                                              \
  __attribute__((used)) void enter_gate(GateCall *call, size_t number, const uintptr_t *record) {  \
    handler(call, number, (Caller){arch_unsigned(record[1]), record + 2, record[0]});              \
  }                                                                                                \
  GATE_FUNCTIONS(gates, personality,                                                               \
          "hint #34\n mov x17, #number\n b 1f\n", /* bti c */                                      \
          "1: stp x29, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n"                                \
          ".cfi_offset x29, -16\n .cfi_offset x30, -8\n"                                           \
          "mov x29, sp\n .cfi_def_cfa_register x29\n sub sp, sp, #144\n"                           \
          GATE_WORDS("str")                                                                        \
          "adrp x16, gates_are_wide\n ldrb w16, [x16, :lo12:gates_are_wide]\n cbnz w16, 2f\n"      \
          "sub sp, sp, #512\n"                                                                     \
          GATE_VECTORS("str") GATE_CALL GATE_VECTORS("ldr")                                        \
          "b 3f\n .arch_extension sve\n 2: addvl sp, sp, #-32\n addvl sp, sp, #-2\n"               \
          GATE_WIDE("str") GATE_CALL GATE_WIDE("ldr")                                              \
          "3: sub sp, x29, #144\n"                                                                 \
          GATE_WORDS("ldr")                                                                        \
          "mov sp, x29\n ldp x29, x30, [sp], #16\n"                                                \
          ".cfi_def_cfa sp, 0\n .cfi_restore x29\n .cfi_restore x30\n ret\n")
// clang-format on

#endif
