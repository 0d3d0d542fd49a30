/* The entry points of allocators/home_made.c, and functions that cannot be diverted. */
static inline int has_wide_registers(void) { return __builtin_cpu_supports("avx"); }

// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION("malloc", "endbr64\n cmpb $0, is_enabled(%rip)\n jne take\n ud2")
        FUNCTION("free", "test %rdi, %rdi\n jz 1f\n jmp give\n 1: ret")
        FUNCTION("cfree", "jmp free")
        FUNCTION("pvalloc", "push %rax\n .cfi_adjust_cfa_offset 8\n call malloc\n pop %rdx\n"
                            ".cfi_adjust_cfa_offset -8\n ret")
        FUNCTION("too_short", "xor %eax, %eax\n ret")
        FUNCTION("has_loop", "xor %eax, %eax\n 1: inc %eax\n dec %edi\n jnz 1b\n ret")
        FUNCTION("loops_to_start", "1: sub $1, %rdi\n nop\n jg 1b\n ret")
        FUNCTION("has_side_door", "xor %esi, %esi\n 2: xor %eax, %eax\n nop\n nop\n ret")
        ".skip 300, 0x90\n"
        FUNCTION("takes_side_door", "jmp 2b")
        FUNCTION("calls_pointer", "push %rax\n call *%rsi\n pop %rdx\n nop\n ret")
        /* Returns whether free(NULL) keeps these registers, also on a stack that is not aligned. */
        FUNCTION("keeps_registers",
                 "xor %edi, %edi\n mov $1, %eax\n mov $2, %ecx\n mov $4, %r11d\n movq %rcx, %xmm0\n"
                 "call free\n movq %xmm0, %rdx\n add %rcx, %rax\n add %rdx, %rax\n"
                 "add %r11, %rax\n cmp $9, %rax\n sete %al\n ret")
        /* The same for the upper half of an AVX register, across a call that is recorded. */
        FUNCTION("keeps_wide_register",
                 "push %rax\n vcmptrueps %ymm9, %ymm9, %ymm9\n call free\n vmovmskps %ymm9, %eax\n"
                 "vzeroupper\n cmp $0xff, %eax\n sete %al\n pop %rdx\n ret")
        FUNCTION("has_second_name", "xor %esi, %esi\n .type second_name, @function\n second_name:"
                                    "xor %eax, %eax\n nop\n nop\n ret\n .size second_name, 5")
        ".popsection");
// clang-format on
