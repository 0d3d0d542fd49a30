/* What a JIT compiler might write for x86-64. Most of it calls its second argument. */
#ifndef TESTS_GENERATED_CPU_H
#define TESTS_GENERATED_CPU_H

enum { CODE_BYTES = 32 };
typedef unsigned char Code[CODE_BYTES];

/* push %rbp; mov %rsp, %rbp; call *%rsi; pop %rbp; ret */
static const Code WITH_FRAME = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
/* The same with mov %rdx, %rbp */
static const Code WITH_DATA = {0x55, 0x48, 0x89, 0xd5, 0xff, 0xd6, 0x5d, 0xc3};
/* push %rax; call *%rsi; pop %rax; ret */
static const Code FRAMELESS = {0x50, 0xff, 0xd6, 0x58, 0xc3};
/* With a frame, and then as an interpreter calls: lea 3(%rip), %rax; push %rax; jmp *%rdx */
static const Code INTERPRETER = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x8d, 0x05, 0x03,
                                 0x00, 0x00, 0x00, 0x50, 0xff, 0xe2, 0x5d, 0xc3};
/* Unlike all of those: mov $N, %rax; ret */
static const Code OTHER = {0x48, 0xb8, 1, 2, 3, 4, 5, 6, 7, 8, 0xc3};

/* This calls its first, with an even number of spare words in its frame.
 * sub $N, %rsp; call *%rdi; add $N, %rsp; ret */
#define CODE_WITH_FRAME_OF(words)                                                                  \
  { 0x48, 0x83, 0xec, 8 + 8 * (words), 0xff, 0xd7, 0x48, 0x83, 0xc4, 8 + 8 * (words), 0xc3 }

#endif
