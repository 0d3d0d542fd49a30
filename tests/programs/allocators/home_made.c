/* An allocator over an array, whose entry points start with what is hard to move. Its callers rely
 * on the registers that it leaves alone. A test can give an entry point's name to one of the
 * functions that cannot be diverted.
 *
 * library: libearly.so
 * flags: -Wl,--no-as-needed -learly
 * runpath: $ORIGIN
 */
#ifdef LIBRARY
#include <stdlib.h>

void *early_block;

__attribute__((constructor)) static void allocate_early(void) { early_block = malloc(77); }
#else
#include "subject.h"

enum { UNIT = 16, CLASSES = 512 };

typedef struct Header {
  size_t units;
  struct Header *next_free;
} Header;

static Header region[1 << 16] = {{.units = 1}}; /* So that it is a part of the file. */
static Header *free_lists[CLASSES], *top = region;
extern void *early_block;
char is_enabled = 1;

FRAME void *take(size_t size) {
  size_t units = size / UNIT + 2;
  if (units >= CLASSES) return NULL;
  Header *header = free_lists[units] ?: top;
  if (header == top) top += units;
  free_lists[units] = header->next_free;
  *header = (Header){units, NULL};
  return header + 1;
}

FRAME void give(void *block) {
  Header *header = (Header *)block - 1;
  memset(block, 0, (header->units - 1) * UNIT);
  header->next_free = free_lists[header->units];
  free_lists[header->units] = header;
}

#define FUNCTION(name, body)                                                                       \
  ".p2align 4\n .globl " name "\n .type " name ", @function\n" name ": .cfi_startproc\n" body      \
  "\n .cfi_endproc\n .size " name ", . - " name "\n"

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

void *pvalloc(size_t size);
void cfree(void *block);
_Bool keeps_registers(void);
_Bool keeps_wide_register(void *block);

FRAME void *calloc(size_t count, size_t size) { return malloc(count * size); }

FRAME void *realloc(void *old, size_t size) {
  void *block = malloc(size);
  if (!old || !block) return block;
  size_t room = (((Header *)old)[-1].units - 1) * UNIT;
  memcpy(block, old, room < size ? room : size);
  free(old);
  return block;
}

int main(int argc, char **argv) {
  use_allocator();
  cfree(pvalloc(10));
  free(early_block);
  CHECK(keeps_registers());
  /* Enough of them that the recorder has to compress and write a buffer. */
  for (int i = 0; argc > 1 && __builtin_cpu_supports("avx") && i < atoi(argv[1]); i++)
    CHECK(keeps_wide_register(malloc(i % 1000)));
  puts("done");
}
#endif
