/* The entry points of allocators/home_made.c, and functions that cannot be diverted. A patch is one
 * instruction, so nothing can start in the middle of it. */
#include <sys/auxv.h>

static inline int has_wide_registers(void) { return !!(getauxval(AT_HWCAP) & HWCAP_SVE); }

#define PAD "hint #34\n"
#define ENTER                                                                                      \
  "hint #25\n .cfi_negate_ra_state\n stp x29, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n"         \
  ".cfi_offset x29, -16\n .cfi_offset x30, -8\n"
#define LEAVE "\n ldp x29, x30, [sp], #16\n hint #29\n ret"

// clang-format off
__asm__(".pushsection .text\n .arch_extension sve\n"
        FUNCTION("malloc", PAD "adrp x1, is_enabled\n ldrb w1, [x1, :lo12:is_enabled]\n"
                           "cbz w1, 1f\n b take\n 1: brk #0")
        FUNCTION("free", PAD "cbz x0, 1f\n b give\n 1: ret")
        FUNCTION("cfree", PAD "b free")
        FUNCTION("pvalloc", ENTER "bl malloc" LEAVE)
        FUNCTION("too_short", PAD)
        FUNCTION("has_loop", PAD "1: subs w0, w0, #1\n b.ne 1b\n ret")
        FUNCTION("loops_to_start", "1: subs w0, w0, #1\n b.ne 1b\n ret")
        FUNCTION("calls_pointer", PAD "blr x1\n ret")
        /* Returns whether free(NULL) keeps these registers. */
        FUNCTION("keeps_registers",
                 ENTER "mov x0, #0\n mov x1, #1\n mov x15, #2\n mov x8, #4\n fmov d20, x15\n bl free\n"
                 "fmov x2, d20\n add x0, x0, x1\n add x0, x0, x2\n add x0, x0, x15\n add x0, x0, x8\n"
                 "cmp x0, #9\n cset w0, eq" LEAVE)
        /* The same for all of an SVE register and a predicate, across a call that is recorded. */
        FUNCTION("keeps_wide_register",
                 ENTER "dup z2.b, #7\n ptrue p3.b\n bl free\n cmpeq p1.b, p3/z, z2.b, #7\n"
                 "cntp x0, p3, p1.b\n cntb x1\n cmp x0, x1\n cset w0, eq" LEAVE)
        ".popsection");
// clang-format on
