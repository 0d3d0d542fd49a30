#include "code_cpu.h"

#include <string.h>

/* The length of `call r/m64` without its prefixes, or 0 if that is not at `code`. */
static unsigned indirect_call_bytes(const uint8_t *code, unsigned available) {
  enum { OPCODE = 0xff, EXTENSION = 2, WITH_INDEX = 4, NO_BASE = 5, IN_REGISTER = 3 };
  if (code[0] != OPCODE || (code[1] >> 3 & 7) != EXTENSION) return 0;
  unsigned mode = code[1] >> 6;
  if (mode == IN_REGISTER) return 2;
  bool indexed = (code[1] & 7) == WITH_INDEX;
  if (indexed && available < 3) return 0;
  unsigned base = code[1 + indexed] & 7;
  return 2 + indexed + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

CallKind cpu_call_before(const uint8_t *end) {
  enum { DIRECT_OPCODE = 0xe8, DIRECT_BYTES = 5 };
  for (unsigned bytes = 2; bytes <= LONGEST_CALL_BYTES; bytes++)
    if (indirect_call_bytes(end - bytes, bytes) == bytes) return CALL_INDIRECT;
  return end[-DIRECT_BYTES] == DIRECT_OPCODE ? CALL_DIRECT : CALL_NONE;
}

/* It goes on with `mov N(%rsp), %rdi; mov 8(%rdi), %rsi`, in a library after finding its TLS. */
int cpu_go_saved_goroutine(const uint8_t *code) {
  enum { MOST_BYTES_BEFORE = 16 };
  static const uint8_t load_goroutine[] = {0x48, 0x8b, 0x7c, 0x24};
  static const uint8_t load_stack_top[] = {0x48, 0x8b, 0x77, 0x08};
  for (const uint8_t *at = code; at <= code + MOST_BYTES_BEFORE; at++) {
    const uint8_t *offset = at + sizeof load_goroutine;
    if (memcmp(at, load_goroutine, sizeof load_goroutine) == 0 &&
        memcmp(offset + 1, load_stack_top, sizeof load_stack_top) == 0)
      return *offset / (int)sizeof(uintptr_t);
  }
  return -1;
}

/* Go's stacks are aligned to a word only. The hook never returns. */
void cpu_go_exit_entry(void);
__asm__(".pushsection .text\n"
        ".globl cpu_go_exit_entry\n"
        ".hidden cpu_go_exit_entry\n"
        ".type cpu_go_exit_entry, @function\n"
        "cpu_go_exit_entry:\n"
        ".cfi_startproc\n"
        ".cfi_undefined %rip\n"
        "endbr64\n"
        "mov (%rsp), %rsi\n"
        "mov %rbp, %rdx\n"
        "and $-16, %rsp\n"
        "call *go_exit_hook(%rip)\n"
        "ud2\n"
        ".cfi_endproc\n"
        ".size cpu_go_exit_entry, . - cpu_go_exit_entry\n"
        ".popsection");

__attribute__((used)) static GoExitHook *volatile go_exit_hook;

bool cpu_go_exit_patch(const uint8_t *code, GoExitHook *hook, uint8_t patch[GO_EXIT_PATCH_BYTES]) {
  /* mov 8(%rsp), %edi; mov $SYS_exit_group, %eax; syscall; ret; and padding */
  static const uint8_t original[GO_EXIT_PATCH_BYTES] = {0x8b, 0x7c, 0x24, 0x08, 0xb8, 0xe7,
                                                        0x00, 0x00, 0x00, 0x0f, 0x05, 0xc3,
                                                        0xcc, 0xcc, 0xcc, 0xcc};
  /* mov 8(%rsp), %edi; movabs $ENTRY, %rax; jmp *%rax */
  static const uint8_t jump[GO_EXIT_PATCH_BYTES] = {0x8b, 0x7c, 0x24,        0x08,
                                                    0x48, 0xb8, [14] = 0xff, 0xe0};
  enum { ENTRY_OFFSET = 6 };
  if (memcmp(code, original, sizeof original) != 0) return false;
  uintptr_t entry = (uintptr_t)cpu_go_exit_entry;
  memcpy(patch, jump, sizeof jump);
  memcpy(patch + ENTRY_OFFSET, &entry, sizeof entry);
  go_exit_hook = hook;
  return true;
}
