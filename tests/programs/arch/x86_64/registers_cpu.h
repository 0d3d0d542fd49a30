/* Code for x86-64 that notices if a pause changes its registers. */
#ifndef TESTS_REGISTERS_CPU_H
#define TESTS_REGISTERS_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define CALL_CLOBBERING_BP(function, argument)                                                     \
  __asm__ volatile("xor %%ebp, %%ebp" : : : "rbp");                                                \
  function(argument)

enum { FINISHER_FRAME_BYTES = 0 }; /* Besides what its functions use. */
enum { LANES = 16 * 4, TURNS = 200000 };

static inline bool can_count_up(void) { return __builtin_cpu_supports("avx"); }

#define EACH(text) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" text "\n.endr\n"

/* Adds TURNS to each lane, which it keeps in a vector register meanwhile. */
static __attribute__((noinline, unused)) void count_up(double (*lanes)[LANES]) {
  static const double ones[4] = {1, 1, 1, 1};
  volatile long in_red_zone[8] = {[0] = TURNS, [7] = TURNS};
  long turns = TURNS;
  __asm__ volatile(EACH("vmovupd 32*\\n(%1), %%ymm\\n") "1:\n"                 //
                   EACH("vaddpd (%2), %%ymm\\n, %%ymm\\n") "dec %0\n jnz 1b\n" //
                   EACH("vmovupd %%ymm\\n, 32*\\n(%1)")
                   : "+&r"(turns)
                   : "r"(lanes), "r"(ones)
                   : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                     "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  (*lanes)[0] += (double)(in_red_zone[0] + in_red_zone[7] - 2L * TURNS);
}

/* The kernel keeps every register but rax, rcx and r11, and the red zone. Otherwise this is -1. */
static inline long write_keeping_registers(long fd, const void *bytes, size_t count) {
  long result = SYS_write;
  long rdi = fd;
  const void *rsi = bytes;
  size_t rdx = count;
  register long r8 __asm__("r8") = 8;
  register long r9 __asm__("r9") = 9;
  register long r10 __asm__("r10") = 10;
  register double xmm0 __asm__("xmm0") = 0.5;
  long red_zone;
  __asm__ volatile("movq $7, -128(%%rsp)\n syscall\n mov -128(%%rsp), %%rcx"
                   : "+a"(result), "+D"(rdi), "+S"(rsi), "+d"(rdx), "+r"(r8), "+r"(r9), "+r"(r10),
                     "+x"(xmm0), "=&c"(red_zone)
                   :
                   : "r11", "memory");
  bool kept = r8 == 8 && r9 == 9 && r10 == 10 && xmm0 == 0.5 && red_zone == 7;
  return kept && rdi == fd && rsi == bytes && rdx == count ? result : -1;
}

#endif
