#include "scan_cpu.h"

#include "common/arch/syscall.h"
#include "registers.h"

#include <string.h>

enum { GENERAL_REGISTERS = 31 };

/* A function that makes a system call keeps only the low halves of v8 to v15 for its callers, but
 * gcc puts pointers there when it runs out of other registers. */
static size_t read_vectors(int tid, bool is_in_call, uint64_t *words) {
  enum { FIRST_KEPT = 8, KEPT = 8 };
  size_t bytes = is_in_call ? 0 : sve_read(tid, words, REGISTER_FILE_BYTES - sizeof(CpuRegisters));
  if (bytes) return bytes / sizeof *words;
  struct user_fpsimd_struct vectors = {0};
  tracee_read_set(tid, NT_PRFPREG, &vectors, sizeof vectors);
  memcpy(words, vectors.vregs, sizeof vectors.vregs);
  if (!is_in_call) return sizeof vectors.vregs / (sizeof *words);
  for (size_t i = 0; i < KEPT; i++) words[i] = (uint64_t)vectors.vregs[FIRST_KEPT + i];
  return KEPT;
}

/* A thread that was sent to the finisher has left its arguments below the stack that is scanned. */
static void read_displaced(int tid, const CpuRegisters *registers, uint64_t *words) {
  if (!cpu_has_finisher(tid, registers->pc - label_in(0, finisher_landing))) return;
  for (size_t i = 0; i < CALL_ARGUMENTS; i++)
    words[i] = tracee_peek(tid, registers->sp + offsetof(WayBack, cut.call.argument[i]));
}

bool cpu_read_roots(int tid, ThreadRoots *roots) {
  CpuRegisters registers;
  if (!registers_read(tid, &registers)) return false;
  roots->thread_pointer = thread_pointer_of(tid);
  memcpy(roots->words, registers.regs, sizeof registers.regs);
  read_displaced(tid, &registers, roots->words);
  bool is_in_call = place_in_call(tid, &registers) != OUTSIDE_CALL;
  roots->count =
      GENERAL_REGISTERS + read_vectors(tid, is_in_call, roots->words + GENERAL_REGISTERS);
  return true;
}

long cpu_clone(unsigned long flags, void *stack_top, void (*body)(void *), void *argument) {
  register long result __asm__("x0") = (long)flags;
  register void *stack __asm__("x1") = stack_top;
  register long number __asm__("x8") = SYS_clone;
  register void (*saved_body)(void *) __asm__("x19") = body;
  register void *saved_argument __asm__("x20") = argument;
  __asm__ volatile("svc #0\n"
                   "cbnz x0, 1f\n"
                   "mov x0, x20\n"
                   "blr x19\n"
                   "mov x0, #0\n"
                   "mov x8, %[exit]\n"
                   "svc #0\n"
                   "1:"
                   : "+r"(result)
                   : "r"(stack), "r"(number), "r"(saved_body),
                     "r"(saved_argument), [exit] "i"(SYS_exit)
                   : "memory");
  return result;
}

// clang-format off
__asm__(".pushsection .text\n .balign 4\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, %function\n"
        "cpu_call_on_stack:\n"
        ".cfi_startproc\n"
        ARCH_LANDING_PAD ARCH_ENTER(16)
        ".cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        ".cfi_def_cfa_register sp\n"
        ARCH_LEAVE(16)
        "ret\n"
        ".cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".popsection");
// clang-format on

uintptr_t cpu_context_return(const ucontext_t *context) {
  return context->uc_mcontext.regs[REGISTER_LINK];
}

uint64_t cpu_leaf_return(int tid, uint64_t stack_pointer) {
  (void)stack_pointer;
  CpuRegisters registers;
  return registers_read(tid, &registers) ? arch_unsigned(registers.regs[REGISTER_LINK]) : 0;
}
