/* Hand-written assembly has no unwind tables and may use %rbp for anything. Stacks may stop at such
 * a frame, but the blocks must be counted, and an unwinder that trusts %rbp must not crash or loop.
 *
 * expect: live under_assembly<callback 2664
 * expect: live afterwards<main 111
 */
#include "host.h"

SITE(under_assembly)
SITE(afterwards)

void call_with_rbp(void (*function)(void), uintptr_t rbp);
__asm__(".pushsection .text\n"
        ".type call_with_rbp, @function\n"
        "call_with_rbp:\n"
        "  push %rbp\n"
        "  mov %rsi, %rbp\n"
        "  call *%rdi\n"
        "  pop %rbp\n"
        "  ret\n"
        ".size call_with_rbp, . - call_with_rbp\n"
        ".popsection\n");

FRAME static void callback(void) { under_assembly(666); }

int main(void) {
  void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *cycle[2] = {cycle, (char *)call_with_rbp + 6}; /* Looks like a frame that called itself. */

  call_with_rbp(callback, (uintptr_t)forbidden);
  call_with_rbp(callback, 8);
  call_with_rbp(callback, 0x5a5a5a5a5a5a5a50);
  call_with_rbp(callback, (uintptr_t)keep(cycle));
  afterwards(111);
  puts("all returned");
}
