#include "entries.h"

#define LOAD_ARGUMENTS(base)                                                                       \
  "mov 16(" base "), %rsi\n mov 24(" base "), %rdx\n mov 32(" base "), %r10\n"                     \
  "mov 40(" base "), %r8\n mov 48(" base "), %r9\n mov 8(" base "), %rdi\n"
/* Goes to `no_handler`, or else on. gVisor never steps back after a call that succeeded. */
#define LANDING(no_handler)                                                                        \
  ".byte 0xeb, " no_handler " - . - 1\n cmp $-514, %rax\n je " no_handler "\n"

/* The unwind rules let a cancellation, an exception or a debugger pass. */
// clang-format off
__asm__(".pushsection .text.entries, \"ax\", @progbits\n .balign 8\n"
        ARCH_LABEL(finisher_signature)
        ".ascii \"hlfin001\"\n"
        ".long attempt_return - finisher_signature, attempt_landing - finisher_signature\n"
        ".cfi_startproc\n .cfi_def_cfa %rsp, 216\n .cfi_offset %rip, -136\n"
        ARCH_LABEL(finisher_landing)
        LANDING("1f")
        "mov 56(%rsp), %rax\n jmp 2f\n"
        "1: mov %rsp, %rdi\n"
        ARCH_PUSH(rbp) ".cfi_rel_offset %rbp, 0\n mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
        "and $-16, %rsp\n call finish_call@PLT\n"
        "leave\n .cfi_def_cfa %rsp, 216\n .cfi_restore %rbp\n"
        "2:" LOAD_ARGUMENTS("%rsp")
        "mov 72(%rsp), %r11\n mov 80(%rsp), %rcx\n .cfi_register %rip, %rcx\n"
        ARCH_PUSH(r11) "popfq\n .cfi_adjust_cfa_offset -8\n"
        "lea 216(%rsp), %rsp\n .cfi_def_cfa_offset 0\n notrack jmp *%rcx\n"
        ".cfi_endproc\n"

        ".type cpu_attempt, @function\n" ARCH_LABEL(cpu_attempt) ".cfi_startproc\n"
        "mov (%rdi), %rax\n" LOAD_ARGUMENTS("%rdi") "syscall\n"
        ARCH_LABEL(attempt_return) "xor %edx, %edx\n ret\n"
        ARCH_LABEL(attempt_landing)
        LANDING("3f")
        "mov %r11, %rax\n xor %edx, %edx\n ret\n"
        "3: mov %r11, %rax\n mov $1, %edx\n ret\n"
        ".cfi_endproc\n .size cpu_attempt, . - cpu_attempt\n"

        /* The stack pointer is at a WayBack. */
        ARCH_LABEL(loan_return) "mov %rax, 152(%rsp)\n"
        "4: lea finisher_signature(%rip), %rdi\n mov 312(%rsp), %rsi\n"
        "mov $11, %eax\n notrack jmp *16(%rsp)\n" /* munmap */

        /* rdi is a Visit, and rbx the WayBack. */
        ARCH_LABEL(visit_entry) "call visit_run@PLT\n mov %rbx, %rsp\n jmp 4b\n"

        ARCH_LABEL(return_from_handler) "mov $15, %eax\n syscall\n" /* rt_sigreturn */
        ".popsection");
// clang-format on
