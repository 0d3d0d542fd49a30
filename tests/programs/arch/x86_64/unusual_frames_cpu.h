/* The functions of hosts/unusual_unwind_info.c for x86-64. */
#ifndef TESTS_UNUSUAL_FRAMES_CPU_H
#define TESTS_UNUSUAL_FRAMES_CPU_H

// clang-format off
FUNCTION(by_other_register,
         "push %rbx\n .cfi_def_cfa_offset 16\n .cfi_offset rbx, -16\n"
         "mov %rsp, %rbx\n .cfi_def_cfa_register rbx\n"
         "and $-64, %rsp\n call *%rsi\n mov %rbx, %rsp\n pop %rbx");

FUNCTION(by_nested_states,
         "push %rax\n .cfi_def_cfa_offset 16\n"
         ".cfi_remember_state\n .cfi_def_cfa_offset 96\n nop\n"
         ".cfi_remember_state\n .cfi_undefined rip\n nop\n .cfi_restore_state\n nop\n"
         ".cfi_restore_state\n .cfi_offset rbp, -16\n nop\n .cfi_restore rbp\n"
         ".cfi_offset xmm6, -16\n call *%rsi\n pop %rax");

/* The frame's address is *(rsp + 8) + 8. */
FUNCTION(by_saved_pointer,
         "mov %rsp, %rax\n and $-32, %rsp\n push %rax\n push %rax\n"
         ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n call *%rsi\n pop %rsp");

/* It is rsp + (1 < 2 ? 2 << 3 : 31). */
FUNCTION(by_branching_expression,
         "push %rax\n .cfi_escape 0x0f, 17, 0x77, 0, 0x31, 0x32, 0x2d, 0x28, 4, 0, 0x4f, 0x2f, 4, 0,"
         "0x08, 2, 0x33, 0x24, 0x22\n call *%rsi\n pop %rax");

FUNCTION(by_register_after_expression,
         "push %rax\n .cfi_def_cfa_offset 16\n .cfi_escape 0x0f, 2, 0x77, 64\n nop\n"
         ".cfi_def_cfa_register rsp\n call *%rsi\n pop %rax");

FUNCTION(with_return_in_register,
         "push %rbx\n .cfi_def_cfa_offset 16\n .cfi_offset rbx, -16\n"
         "mov 8(%rsp), %rbx\n .cfi_register rip, rbx\n call *%rsi\n pop %rbx");

FUNCTION(after_a_long_gap,
         ".fill 100, 1, 0x90\n .cfi_def_cfa_offset 24\n .fill 300, 1, 0x90\n .cfi_def_cfa_offset 32\n"
         ".fill 70000, 1, 0x90\n push %rax\n .cfi_def_cfa_offset 16\n call *%rsi\n pop %rax\n"
         ".cfi_def_cfa_offset 8");
// clang-format on

#endif
