#include "scan_cpu.h"

#include "common/arch/syscall.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
  GENERAL_REGISTERS = offsetof(struct user_regs_struct, orig_rax) / sizeof(uint64_t),
  VECTOR_STATE_BYTES = 2688, /* XSAVE's layout, up to the last AVX-512 register. */
};

static bool read_registers(int tid, struct user_regs_struct *registers) {
  return sys(ptrace, PTRACE_GETREGS, tid, 0, registers) == 0;
}

static bool is_in_syscall(const struct user_regs_struct *registers) {
  return (long)registers->orig_rax >= 0;
}

static void add_vector_registers(int tid, ThreadRoots *roots) {
  struct iovec state = {roots->words + roots->count, VECTOR_STATE_BYTES};
  if (sys(ptrace, PTRACE_GETREGSET, tid, NT_X86_XSTATE, &state) == 0 ||
      sys(ptrace, PTRACE_GETREGSET, tid, NT_PRFPREG, &state) == 0)
    roots->count += state.iov_len / sizeof(uint64_t);
}

bool cpu_read_roots(int tid, ThreadRoots *roots) {
  struct user_regs_struct registers = {0};
  if (!read_registers(tid, &registers)) return false;
  roots->thread_pointer = registers.fs_base;
  roots->count = GENERAL_REGISTERS;
  memcpy(roots->words, &registers, GENERAL_REGISTERS * sizeof(uint64_t));
  /* No vector register survives a call into libc, so what they hold there is stale. */
  if (!is_in_syscall(&registers)) add_vector_registers(tid, roots);
  return true;
}

long cpu_clone(unsigned long flags, void *stack_top, void (*body)(void *), void *argument) {
  register void (*saved_body)(void *) __asm__("r12") = body;
  register void *saved_argument __asm__("r13") = argument;
  long result = SYS_clone;
  __asm__ volatile("syscall\n"
                   "test %%rax, %%rax\n"
                   "jnz 1f\n"
                   "and $-16, %%rsp\n"
                   "mov %%r13, %%rdi\n"
                   "call *%%r12\n"
                   "xor %%edi, %%edi\n"
                   "mov %[exit], %%eax\n"
                   "syscall\n"
                   "1:"
                   : "+a"(result)
                   : "D"(flags), "S"(stack_top), "r"(saved_body),
                     "r"(saved_argument), [exit] "i"(SYS_exit)
                   : "rcx", "r11", "memory");
  return result;
}

__asm__(".pushsection .text\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, @function\n"
        "cpu_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".popsection");

uintptr_t cpu_context_return(const ucontext_t *context) {
  return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

uint64_t cpu_leaf_return(int tid, uint64_t stack_pointer) {
  uint64_t address = 0;
  sys(ptrace, PTRACE_PEEKDATA, tid, stack_pointer, &address);
  return address;
}
