/* All that the recorder knows about x86-64. A port provides this folder's files anew. */
#ifndef HEAPLEDGER_ARCH_H
#define HEAPLEDGER_ARCH_H

#include "frame_cpu.h"

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

enum { ARCH_ELF_MACHINE = EM_X86_64, CACHE_LINE_BYTES = 64, INSTRUCTION_ALIGNMENT = 1 };
enum { RED_ZONE_BYTES = 128 }; /* A leaf function keeps data this far below the stack pointer. */

#define ARCH_AUDIT_NUMBER AUDIT_ARCH_X86_64 /* As seccomp names the ABI. */

/* See common/arch/pages.h, which has page_bytes() and SMALLEST_PAGE_BYTES. */
enum { LARGEST_PAGE_BYTES = 4096 };
static inline uintptr_t arch_page_bytes(void) { return LARGEST_PAGE_BYTES; }

/* An address of data without the bits that the CPU ignores, and one of code without a signature. */
static inline uintptr_t arch_untagged(uintptr_t address) { return address; }
static inline uintptr_t arch_unsigned(uintptr_t return_address) { return return_address; }

/* Static TLS lies below the thread pointer. */
enum { TLS_DIRECTION = -1 };

static inline uintptr_t arch_thread_pointer(void) {
  uintptr_t pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

/* Whether a relocation of this type leaves a symbol's address in a word. */
static inline bool arch_relocation_is_address(uint32_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* The cycle counter, read after every earlier instruction has finished. Later stores become
 * visible only after it. The unit is 16 cycles, fewer than any path through a hook takes. */
static inline uint64_t arch_cycles(void) {
  uint32_t low;
  uint32_t high;
  __asm__ volatile("lfence\n rdtsc" : "=a"(low), "=d"(high) : : "memory");
  return ((uint64_t)high << 32 | low) >> 4;
}

/* The name under which the kernel lists that counter while it agrees across all CPUs; or "". */
#define ARCH_CYCLES_CLOCKSOURCE "tsc"
#define ARCH_VDSO_CLOCK_GETTIME "__vdso_clock_gettime"

/* Zero, in a way that keeps a load whose address uses it from starting before `value` is known. */
static inline uintptr_t arch_zero_after(uint64_t value) {
  __asm__("and $0, %0" : "+r"(value) : : "cc");
  return value;
}

/* Before 2.32, glibc says only in each thread's control block that it has started a thread. */
static inline bool arch_old_glibc_has_threads(void) {
  int multiple_threads;
  __asm__ volatile("mov %%fs:0x18, %0" : "=r"(multiple_threads));
  return multiple_threads;
}

/* System calls that some CPUs have only in a newer form. */
enum { CALL_EPOLL_WAIT = __NR_epoll_wait, CALL_SELECT = __NR_select, CALL_POLL = __NR_poll };
enum { CALL_FORK = __NR_fork, CALL_DUP2 = __NR_dup2 };

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

#define ARCH_PUSH(register) "push %" #register "\n .cfi_adjust_cfa_offset 8\n"
#define ARCH_POP(register) "pop %" #register "\n .cfi_adjust_cfa_offset -8\n"

/* Defines the exported function `name`, which takes no floating-point argument. It calls `inspect`
 * with the first six, then jumps to the function that `inspect` returns, which so sees the original
 * caller. */
// clang-format off
#define ARCH_INSPECTING_HOOK(name, inspect)                                                        \
  __asm__(".pushsection .text\n .globl " #name "\n .type " #name ", @function\n" #name ":\n"       \
          ".cfi_startproc\n endbr64\n"                                                             \
          ARCH_PUSH(rax) ARCH_PUSH(rdi) ARCH_PUSH(rsi) ARCH_PUSH(rdx) ARCH_PUSH(rcx)               \
          ARCH_PUSH(r8) ARCH_PUSH(r9)                                                              \
          "call " #inspect "\n mov %rax, %r11\n"                                                   \
          ARCH_POP(r9) ARCH_POP(r8)                                                                \
          ARCH_POP(rcx) ARCH_POP(rdx) ARCH_POP(rsi) ARCH_POP(rdi) ARCH_POP(rax)                    \
          "jmp *%r11\n .cfi_endproc\n .size " #name ", . - " #name "\n .popsection")
// clang-format on

#endif
