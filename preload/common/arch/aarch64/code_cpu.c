#include "code_cpu.h"

#include "arch.h"

#include <string.h>

CallKind cpu_call_before(const uint8_t *end) {
  uint32_t instruction;
  memcpy(&instruction, end - sizeof instruction, sizeof instruction);
  /* blr, and those that authenticate their target */
  if ((instruction & 0xfefff000) == 0xd63f0000) return CALL_INDIRECT;
  return (instruction & 0xfc000000) == 0x94000000 ? CALL_DIRECT : CALL_NONE; /* bl */
}

int cpu_go_saved_goroutine(const uint8_t *code) {
  static const uint32_t restore[] = {0xaa0003e9, 0xf94003fc}; /* mov x9, x0; ldr x28, [sp] */
  return memcmp(code, restore, sizeof restore) == 0 ? 0 : -1;
}

/* The caller's record starts below SP. The hook never returns. */
void cpu_go_exit_entry(void);
__asm__(".pushsection .text\n .balign 4\n"
        ".globl cpu_go_exit_entry\n"
        ".hidden cpu_go_exit_entry\n"
        ".type cpu_go_exit_entry, %function\n"
        "cpu_go_exit_entry:\n"
        ".cfi_startproc\n"
        ".cfi_undefined x30\n" ARCH_LANDING_PAD "ldr w0, [sp, #8]\n"
        "mov x1, x30\n"
        "mov x2, x29\n"
        "sub sp, sp, #16\n"
        "adrp x3, go_exit_hook\n"
        "ldr x3, [x3, :lo12:go_exit_hook]\n"
        "blr x3\n"
        "brk #0\n"
        ".cfi_endproc\n"
        ".size cpu_go_exit_entry, . - cpu_go_exit_entry\n"
        ".popsection");

__attribute__((used)) static GoExitHook *volatile go_exit_hook;

bool cpu_go_exit_patch(const uint8_t *code, GoExitHook *hook, uint8_t patch[GO_EXIT_PATCH_BYTES]) {
  /* ldrsw x0, [sp, #8]; mov x8, #SYS_exit_group; svc #0; ret */
  static const uint32_t original[] = {0xb9800be0, 0xd2800bc8, 0xd4000001, 0xd65f03c0};
  /* ldr x16, ENTRY; br x16 */
  static const uint32_t jump[] = {0x58000050, 0xd61f0200};
  if (memcmp(code, original, sizeof original) != 0) return false;
  uintptr_t entry = (uintptr_t)cpu_go_exit_entry;
  memcpy(mempcpy(patch, jump, sizeof jump), &entry, sizeof entry);
  go_exit_hook = hook;
  return true;
}
