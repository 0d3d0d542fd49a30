/* The shape of a stack frame on x86-64, where a call pushes its return address. */
#ifndef HEAPLEDGER_ARCH_FRAME_CPU_H
#define HEAPLEDGER_ARCH_FRAME_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* DWARF's register numbers. */
enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_IP = 16, REGISTER_COUNT = 17 };
/* rbx, rbp, rsp, r12 to r15 and rip: those that still have a meaning in a caller's frame. */
#define PRESERVED_REGISTERS UINT64_C(0x1f0c8)

typedef struct {
  uintptr_t value[REGISTER_COUNT];
} Registers;

/* The preserved registers at this point of the function that it is inlined into. */
static inline __attribute__((always_inline)) void arch_get_registers(Registers *registers) {
  __asm__ volatile("mov %%rbx, 24(%0)\n mov %%rbp, 48(%0)\n mov %%rsp, 56(%0)\n"
                   "mov %%r12, 96(%0)\n mov %%r13, 104(%0)\n mov %%r14, 112(%0)\n"
                   "mov %%r15, 120(%0)\n lea 0(%%rip), %%rax\n mov %%rax, 128(%0)"
                   :
                   : "D"(registers->value)
                   : "rax", "memory");
}

/* Whether a call frame instruction with no operand says only if the return address is signed. */
static inline bool arch_is_about_signing(unsigned operation) {
  (void)operation;
  return false;
}

/* The code that a signal handler returns to, where that has no unwind information. glibc's has. */
static const uint32_t BARE_SIGRETURN[] = {};
enum { SIGNAL_REGISTERS_OFFSET = 0 }; /* From SP there, to all of them in DWARF's order. */

/* Whether the instruction is in a linker's stub that has no unwind information, and has its return
 * address in REGISTER_LINK. It may read STUB_REACH_BYTES to either side. The PLT has its own here.
 */
enum { REGISTER_LINK = REGISTER_IP, STUB_REACH_BYTES = 0 };
static inline bool arch_is_in_stub(uintptr_t instruction) {
  (void)instruction;
  return false;
}

/* ---- A caller's SP, given the slot of the return address ---- */

/* What must be kept beside the slot to know it: nothing, since it is just past the slot. */
typedef struct {
} SpNote;

static inline SpNote sp_note(uintptr_t sp) {
  (void)sp;
  return (SpNote){};
}

/* 0 if the note was made from 0, and the slot does not tell. */
static inline uintptr_t noted_sp(const uintptr_t *slot, SpNote note) {
  (void)note;
  return (uintptr_t)(slot + 1);
}

/* The three bytes of a StepRule that describe a frame. Its gap is always 0. */
#define RULE_SHAPE                                                                                 \
  uint16_t words;                                                                                  \
  uint8_t bp_depth
#define RULE_GAP(rule) 0
#define RULE_WITH_GAP(words)
enum { RULE_WORDS_BITS = 16, RULE_BP_BITS = 8, MOST_GAP_WORDS = 0 };

/* ---- Where a walk starts: at the caller of a function, which may be left by a tail call ---- */

typedef struct {
  const uintptr_t *slot; /* Private. */
  uintptr_t bp;
} Caller;

/* The caller of the function that this is written in. */
#define THIS_CALLER() arch_caller(__builtin_frame_address(0))

static inline __attribute__((always_inline)) Caller arch_caller(const uintptr_t *frame) {
  return (Caller){.slot = frame + 1, .bp = frame[0]};
}

static inline uintptr_t caller_address(Caller caller) { return *caller.slot; }
static inline const uintptr_t *caller_sp(Caller caller) { return caller.slot + 1; }

#endif
