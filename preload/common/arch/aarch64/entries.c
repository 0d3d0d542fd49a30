#include "entries.h"

#include "common/arch/syscall.h"

long finish_call(CutCall *cut);

/* Whether a handler on the alternate stack gave the call that result. The tracer has looked for its
 * frame below SP, but cannot know where this stack is. A handler that has run since we landed at
 * `landed` has overwritten that frame, and ends the call just as well. */
static bool was_handled(uint64_t pc, uint64_t sp, long result, uint64_t landed) {
  stack_t stack = {.ss_flags = SS_DISABLE};
  sys(sigaltstack, NULL, &stack);
  if (stack.ss_flags & (SS_DISABLE | SS_ONSTACK)) return false;
  const WayBack *last = (const WayBack *)frame_below((uint64_t)stack.ss_sp + stack.ss_size);
  const CpuRegisters *then = &last->registers;
  if (then->pc == pc && then->sp == sp) return then->regs[0] == (uint64_t)result;
  bool ended_older_attempt = (uint64_t)attempt_return - then->pc <= INSTRUCTION_ALIGNMENT;
  return landed - then->sp < FINISHER_OWN_BYTES && !ended_older_attempt;
}

__attribute__((used)) static long finish_unless_handled(WayBack *back) {
  const CpuRegisters *call = &back->registers;
  if (back->is_in_doubt && was_handled(call->pc, call->sp, back->cut.result, (uint64_t)back))
    return back->cut.result;
  return finish_call(&back->cut);
}

__attribute__((used)) static Attempt end_doubtful_attempt(long result, uint64_t sp) {
  return (Attempt){result, .paused = !was_handled((uint64_t)attempt_return, sp, result, sp)};
}

/* The unwind rules let a cancellation, an exception or a debugger pass. They need a column for the
 * program's address, since x30 has its own value. */
// clang-format off
__asm__(".pushsection .text.entries, \"ax\", %progbits\n .balign 8\n"
        ARCH_LABEL(finisher_signature)
        ".ascii \"hlfin001\"\n"
        ".long attempt_return - finisher_signature, attempt_landing - finisher_signature\n"
        ARCH_LABEL(no_time) ".quad 0, 0\n"

        /* The stack pointer is at a WayBack. */
        ".cfi_startproc\n .cfi_return_column x17\n .cfi_def_cfa sp, 4704\n"
        ".cfi_offset x17, 568 - 4704\n .cfi_offset x30, 552 - 4704\n nop\n"
        ARCH_LABEL(finisher_landing)
        "svc #0\n cmn x0, #4\n ldr x0, [sp, #56]\n b.eq 1f\n" /* EINTR */
        "mov x0, sp\n bl finish_unless_handled\n"
        "1: str x0, [sp, #312]\n"
        "2: ldr x1, [sp, #88]\n cbnz x1, 3f\n"
        /* rt_sigreturn. The kernel keeps x0 as the first argument, for any pause that comes now. */
        "ldr x0, [sp, #8]\n mov x8, #139\n svc #0\n"
        "3: adr x0, finisher_signature\n ldp x16, x30, [sp, #72]\n"
        "mov x8, #215\n ret x16\n" /* munmap. A return needs no landing pad. */
        ".cfi_endproc\n"

        ".type cpu_attempt, %function\n" ARCH_LABEL(cpu_attempt) ".cfi_startproc\n"
        "ldr x8, [x0]\n ldp x4, x5, [x0, #40]\n ldp x2, x3, [x0, #24]\n ldp x0, x1, [x0, #8]\n"
        "svc #0\n"
        ARCH_LABEL(attempt_return) "mov x1, #0\n ret\n"
        ARCH_LABEL(attempt_landing) /* x9 has the result, and x10 whether it is in doubt. */
        "svc #0\n cmn x0, #4\n cset x1, ne\n mov x0, x9\n"
        "tst x1, x10\n b.eq 4f\n mov x1, sp\n b end_doubtful_attempt\n"
        "4: ret\n"
        ".cfi_endproc\n .size cpu_attempt, . - cpu_attempt\n"

        /* x0 is a Visit, and x19 the WayBack. */
        ARCH_LABEL(visit_entry) "bl visit_run\n mov sp, x19\n b 2b\n"
        ".popsection");
// clang-format on
