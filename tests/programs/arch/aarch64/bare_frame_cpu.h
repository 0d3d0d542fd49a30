/* A function for aarch64 that has no unwind information, and sets the frame pointer as it is told.
 */
#ifndef TESTS_BARE_FRAME_CPU_H
#define TESTS_BARE_FRAME_CPU_H

#include <stdint.h>

enum { CALL_WITH_BP_RETURN = 12 };

void call_with_bp(void (*function)(void), uintptr_t bp);
__asm__(".pushsection .text\n"
        ".type call_with_bp, %function\n"
        "call_with_bp:\n"
        "  stp x29, x30, [sp, #-16]!\n"
        "  mov x29, x1\n"
        "  blr x0\n"
        "  ldp x29, x30, [sp], #16\n"
        "  ret\n"
        ".size call_with_bp, . - call_with_bp\n"
        ".popsection\n");

#endif
