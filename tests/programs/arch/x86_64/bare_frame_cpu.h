/* A function for x86-64 that has no unwind information, and sets the frame pointer as it is told.
 */
#ifndef TESTS_BARE_FRAME_CPU_H
#define TESTS_BARE_FRAME_CPU_H

#include <stdint.h>

enum { CALL_WITH_BP_RETURN = 6 };

void call_with_bp(void (*function)(void), uintptr_t bp);
__asm__(".pushsection .text\n"
        ".type call_with_bp, @function\n"
        "call_with_bp:\n"
        "  push %rbp\n"
        "  mov %rsi, %rbp\n"
        "  call *%rdi\n"
        "  pop %rbp\n"
        "  ret\n"
        ".size call_with_bp, . - call_with_bp\n"
        ".popsection\n");

#endif
