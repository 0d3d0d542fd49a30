/* All that the recorder knows about aarch64. The x86_64 folder says what each name is for. */
#ifndef HEAPLEDGER_ARCH_H
#define HEAPLEDGER_ARCH_H

#include "frame_cpu.h"

#include <elf.h>
#include <linux/audit.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARCH_ELF_MACHINE = EM_AARCH64, CACHE_LINE_BYTES = 64, INSTRUCTION_ALIGNMENT = 4 };
enum { RED_ZONE_BYTES = 0 };

#define ARCH_AUDIT_NUMBER AUDIT_ARCH_AARCH64

enum { LARGEST_PAGE_BYTES = 64 * 1024 };
static inline uintptr_t arch_page_bytes(void) { return (uintptr_t)getpagesize(); }

/* Loads and stores ignore the top byte. */
static inline uintptr_t arch_untagged(uintptr_t address) { return address << 8 >> 8; }

/* xpaclri knows how many bits an address has here, and does nothing on a CPU that cannot sign. */
static inline uintptr_t arch_unsigned(uintptr_t return_address) {
  register uintptr_t link __asm__("x30") = return_address;
  __asm__("hint #7" : "+r"(link));
  return link;
}

/* Static TLS lies above the thread pointer. */
enum { TLS_DIRECTION = 1 };

static inline uintptr_t arch_thread_pointer(void) { return (uintptr_t)__builtin_thread_pointer(); }

static inline bool arch_relocation_is_address(uint32_t type) {
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

/* The counter may tick only every 40 ns. Two events, one after the other, could get the same stamp
 * from it, so it is never used. */
#define ARCH_CYCLES_CLOCKSOURCE ""
static inline uint64_t arch_cycles(void) { __builtin_trap(); }
/* The shared counter is an atomic operation, which orders what follows by itself. */
static inline uintptr_t arch_zero_after(uint64_t value) {
  (void)value;
  return 0;
}

#define ARCH_VDSO_CLOCK_GETTIME "__kernel_clock_gettime"

/* The descriptor starts with `multiple_threads`. */
static inline bool arch_old_glibc_has_threads(void) { return *(volatile int *)pthread_self(); }

/* This CPU has only the newer forms of these. No call has a negative number. */
enum { CALL_EPOLL_WAIT = -2, CALL_SELECT = -3, CALL_POLL = -4, CALL_FORK = -5, CALL_DUP2 = -6 };

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc #0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

/* bti c: where branch targets are enforced, an indirect call may land only on this. */
#define ARCH_LANDING_PAD "hint #34\n"

/* Opens a frame of `bytes` with its record at the bottom, and closes it. */
#define ARCH_ENTER(bytes)                                                                          \
  "sub sp, sp, #" #bytes "\n .cfi_def_cfa_offset " #bytes "\n stp x29, x30, [sp]\n"                \
  ".cfi_offset x29, -" #bytes "\n .cfi_offset x30, 8 - " #bytes "\n mov x29, sp\n"
#define ARCH_LEAVE(bytes)                                                                          \
  "ldp x29, x30, [sp]\n .cfi_restore x29\n .cfi_restore x30\n"                                     \
  "add sp, sp, #" #bytes "\n .cfi_def_cfa_offset 0\n"

#define ARCH_EACH_ARGUMENT(pair)                                                                   \
  pair " x0, x1, [sp, #16]\n" pair " x2, x3, [sp, #32]\n" pair " x4, x5, [sp, #48]\n" pair         \
       " x6, x7, [sp, #64]\n"

/* A jump through x16 may land where a call may. */
// clang-format off
#define ARCH_INSPECTING_HOOK(name, inspect)                                                        \
  __asm__(".pushsection .text\n .balign 4\n .globl " #name "\n .type " #name ", %function\n"       \
          #name ":\n .cfi_startproc\n" ARCH_LANDING_PAD ARCH_ENTER(80) ARCH_EACH_ARGUMENT("stp")   \
          "bl " #inspect "\n mov x16, x0\n" ARCH_EACH_ARGUMENT("ldp") ARCH_LEAVE(80)               \
          "br x16\n .cfi_endproc\n .size " #name ", . - " #name "\n .popsection")
// clang-format on

#endif
