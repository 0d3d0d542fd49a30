/* Hand-written assembly has no unwind tables and may use the frame pointer for anything. Stacks may
 * stop at such a frame, but the blocks must be counted, and the unwinder must not crash or loop.
 *
 * expect: live under_assembly<callback 2664
 * expect: live afterwards<main 111
 */
#include "bare_frame_cpu.h"
#include "host.h"

SITE(under_assembly)
SITE(afterwards)

FRAME static void callback(void) { under_assembly(666); }

int main(void) {
  void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  /* Looks like a frame that called itself. */
  void *cycle[2] = {cycle, (char *)call_with_bp + CALL_WITH_BP_RETURN};

  call_with_bp(callback, (uintptr_t)forbidden);
  call_with_bp(callback, 8);
  call_with_bp(callback, 0x5a5a5a5a5a5a5a50);
  call_with_bp(callback, (uintptr_t)keep(cycle));
  afterwards(111);
  puts("all returned");
}
