/* Hand-written frames, with the unwind instructions that compilers seldom emit.
 *
 * expect: live leaf<by_other_register<main 11
 * expect: live leaf<by_nested_states<main 12
 * expect: live leaf<by_saved_pointer<main 13
 * expect: live leaf<by_branching_expression<main 14
 * expect: live leaf<by_register_after_expression<main 15
 * expect: live leaf<with_return_in_register<main 16
 * expect: live leaf<after_a_long_gap<main 17
 */
#include "host.h"

SITE(leaf)

/* Each calls its second argument with its first. */
#define FUNCTION(name, body)                                                                       \
  void name(size_t bytes, __typeof__(leaf) *callee);                                               \
  __asm__(".pushsection .text\n .type " #name ", %function\n" #name ":\n .cfi_startproc\n" body    \
          "\n ret\n .cfi_endproc\n .size " #name ", . - " #name "\n .popsection")

#include "unusual_frames_cpu.h"

int main(void) {
  by_other_register(11, leaf);
  by_nested_states(12, leaf);
  by_saved_pointer(13, leaf);
  by_branching_expression(14, leaf);
  by_register_after_expression(15, leaf);
  with_return_in_register(16, leaf);
  after_a_long_gap(17, leaf);
}
