/* Code for aarch64 that notices if a pause changes its registers. */
#ifndef TESTS_REGISTERS_CPU_H
#define TESTS_REGISTERS_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* gcc does not save x29 when it is told of a clobber. This also keeps its record at the top of its
 * frame, as clang does. */
#define CALL_CLOBBERING_BP(function, argument) call_clobbering_bp(argument, function)
void call_clobbering_bp(int argument, void (*function)(int));
__asm__(".pushsection .text\n .type call_clobbering_bp, %function\n call_clobbering_bp:\n"
        ".cfi_startproc\n sub sp, sp, #32\n .cfi_def_cfa_offset 32\n stp x29, x30, [sp, #16]\n"
        ".cfi_offset x29, -16\n .cfi_offset x30, -8\n mov x29, #0\n blr x1\n"
        "ldp x29, x30, [sp, #16]\n add sp, sp, #32\n ret\n .cfi_endproc\n .popsection");

enum { FINISHER_FRAME_BYTES = 4704 }; /* Besides what its functions use: a signal's frame. */
enum { LANES = 16 * 4, TURNS = 20000 };

static inline bool can_count_up(void) { return true; }

#define LOW "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define EACH(text) ".irp n," LOW "\n" text "\n.endr\n"
#define VECTORS                                                                                    \
  "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14",   \
      "v15", "v16"

// clang-format off
/* The first four lanes of sixteen SVE registers. */
static inline void count_up_widely(double *lanes) {
  long turns = TURNS;
  __asm__ volatile(".arch_extension sve\n ptrue p1.d, vl4\n fmov z16.d, #1.0\n mov x9, %1\n"
                   EACH("ld1d z\\n\\().d, p1/z, [x9]\n add x9, x9, #32") "1:\n"
                   EACH("fadd z\\n\\().d, p1/m, z\\n\\().d, z16.d") "subs %0, %0, #1\n b.ne 1b\n"
                   "mov x9, %1\n" EACH("st1d z\\n\\().d, p1, [x9]\n add x9, x9, #32")
                   : "+&r"(turns) : "r"(lanes) : "memory", "cc", "x9", VECTORS);
}

/* Half as many, in the registers that every CPU has. */
static inline void count_up_narrowly(double *lanes) {
  long turns = TURNS;
  __asm__ volatile("fmov v16.2d, #1.0\n" EACH("ldr q\\n, [%1, #16*\\n]") "1:\n"
                   EACH("fadd v\\n\\().2d, v\\n\\().2d, v16.2d") "subs %0, %0, #1\n b.ne 1b\n"
                   EACH("str q\\n, [%1, #16*\\n]")
                   : "+&r"(turns) : "r"(lanes) : "memory", "cc", VECTORS);
}

/* Adds TURNS to each lane, which it keeps in a vector register meanwhile. */
static __attribute__((noinline, unused)) void count_up(double (*lanes)[LANES]) {
  static int calls;
  static int vector_bytes = -1;
  if (vector_bytes < 0)
    vector_bytes = getauxval(AT_HWCAP) & HWCAP_SVE ? prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK : 0;
  if (vector_bytes >= 32 && calls++ % 2) {
    count_up_widely(*lanes);
  } else {
    count_up_narrowly(*lanes);
    count_up_narrowly(*lanes + LANES / 2);
  }
}

#define MARKED "3,4,5,6,7,9,10,11,12,13,14,15,16,17,30"

/* The kernel keeps every register but x0, and the flags. Otherwise this is -1. */
static inline long write_keeping_registers(long fd, const void *bytes, size_t count) {
  register long x0 __asm__("x0") = fd;
  register const void *x1 __asm__("x1") = bytes;
  register size_t x2 __asm__("x2") = count;
  register long x8 __asm__("x8") = SYS_write;
  register double d0 __asm__("d0") = 0.5;
  __asm__ volatile(".irp n," MARKED "\n mov x\\n, #\\n\n .endr\n cmp x0, x0\n svc #0\n"
                   ".irp n," MARKED "\n ccmp x\\n, #\\n, #0, eq\n .endr\n csinv x0, x0, xzr, eq"
                   : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x8), "+w"(d0)
                   :
                   : "x3", "x4", "x5", "x6", "x7", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
                     "x16", "x17", "x30", "cc", "memory");
  return x1 == bytes && x2 == count && x8 == SYS_write && d0 == 0.5 ? x0 : -1;
}
// clang-format on

#endif
