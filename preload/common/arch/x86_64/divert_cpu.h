/* What the recorder needs of x86-64 to divert a function. The planner has the instructions. */
#ifndef HEAPLEDGER_DIVERT_CPU_H
#define HEAPLEDGER_DIVERT_CPU_H

#include "arch.h"
#include "common/arch/gate.h"

#include <cpuid.h>

enum { CPU_PATCH_REACH = 1 << 30 }; /* Half of a jump's, which leaves room for the module. */

/* The PROT_ flags that a module's note of properties asks for its code. */
static inline int cpu_code_guard(const void *note, size_t bytes) {
  (void)note, (void)bytes;
  return 0;
}

/* rdssp does nothing without a shadow stack, also on a CPU that has never heard of it. */
static inline bool cpu_has_shadow_stack(void) {
  uint64_t pointer = 0;
  __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
  return pointer != 0;
}

/* Those of AVX and AVX-512. */
static inline void cpu_gates_keep_wide_registers(void) {
  unsigned values[4] = {0};
  __get_cpuid(1, &values[0], &values[1], &values[2], &values[3]);
  gates_are_wide = values[2] & bit_OSXSAVE;
}

#define GATE_WORDS(instruction)                                                                    \
  GATE_EACH("rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11", 0, 8, instruction)
#define GATE_VECTORS(instruction)                                                                  \
  GATE_EACH("0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", 80, 16, instruction)

#define GATE_WIDE(instruction) "mov $0xe4, %eax\n xor %edx, %edx\n " instruction " (%rsp)\n"
#define GATE_CALL(handler)                                                                         \
  "mov 8(%rbp), %rsi\n lea 16(%rbp), %rdx\n mov (%rbp), %rcx\n call " #handler "\n"

/* A compiler that sees the code of a function need not align the stack for it. */
// clang-format off
#define CPU_DEFINE_GATES(gates, handler, personality)                                              \
  GATE_FUNCTIONS(gates, personality,                                                               \
          "endbr64\n push $number\n .cfi_def_cfa_offset 16\n jmp 1f\n .cfi_def_cfa_offset 8\n",    \
          "1: .cfi_def_cfa_offset 16\n push %rbp\n .cfi_def_cfa_offset 24\n"                       \
          ".cfi_offset %rbp, -24\n mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                  \
          "sub $336, %rsp\n and $-16, %rsp\n"                                                      \
          GATE_WORDS("mov %\\register, at(%rsp)")                                                  \
          GATE_VECTORS("movaps %xmm\\register, at(%rsp)")                                          \
          "mov %rsp, %rdi\n cmpb $0, gates_are_wide(%rip)\n jne 2f\n"                              \
          GATE_CALL(handler)                                                                       \
          "jmp 3f\n 2: sub $2704, %rsp\n and $-64, %rsp\n mov %rdi, 2688(%rsp)\n"                  \
          GATE_EACH("0, 1, 2, 3, 4, 5, 6, 7", 512, 8, "movq $0, at(%rsp)") /* Its header. */       \
          GATE_WIDE("xsave")                                                                       \
          GATE_CALL(handler)                                                                       \
          GATE_WIDE("xrstor")                                                                      \
          "mov 2688(%rsp), %rsp\n 3:\n"                                                            \
          GATE_VECTORS("movaps at(%rsp), %xmm\\register")                                          \
          GATE_WORDS("mov at(%rsp), %\\register")                                                  \
          "leave\n .cfi_def_cfa %rsp, 16\n .cfi_restore %rbp\n"                                    \
          "add $8, %rsp\n .cfi_def_cfa_offset 8\n ret\n")
// clang-format on

#endif
