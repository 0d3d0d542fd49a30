/* The shape of a stack frame on aarch64. A call leaves its return address in x30, and a function
 * that calls on saves it, maybe signed, anywhere in its frame: gcc at the bottom, clang near the
 * top.
 */
#ifndef HEAPLEDGER_ARCH_FRAME_CPU_H
#define HEAPLEDGER_ARCH_FRAME_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* DWARF's register numbers. */
enum { REGISTER_BP = 29, REGISTER_SP = 31, REGISTER_IP = 32, REGISTER_COUNT = 33 };
/* All, since a function that a signal has struck may have its return address in any. */
#define PRESERVED_REGISTERS ((UINT64_C(1) << REGISTER_COUNT) - 1)

typedef struct {
  uintptr_t value[REGISTER_COUNT];
} Registers;

/* Those that a call preserves. To clobber x30 makes the function save it first. */
static inline __attribute__((always_inline)) void arch_get_registers(Registers *registers) {
  register uintptr_t *values __asm__("x0") = registers->value;
  __asm__ volatile("stp x19, x20, [%0, #152]\n stp x21, x22, [%0, #168]\n"
                   "stp x23, x24, [%0, #184]\n stp x25, x26, [%0, #200]\n"
                   "stp x27, x28, [%0, #216]\n str x29, [%0, #232]\n"
                   "mov x16, sp\n adr x17, .\n stp x16, x17, [%0, #248]"
                   :
                   : "r"(values)
                   : "x16", "x17", "x30", "memory");
}

/* DW_CFA_AARCH64_negate_ra_state, with and without the PC. Every address is taken to be signed. */
static inline bool arch_is_about_signing(unsigned operation) {
  return operation == 0x2c || operation == 0x2d;
}

/* The vDSO's `mov x8, #139; svc #0`. The frame has a siginfo_t, and then a ucontext_t. */
static const uint32_t BARE_SIGRETURN[] = {0xd2801168, 0xd4000001};
enum { SIGNAL_REGISTERS_OFFSET = 312 };

enum { REGISTER_LINK = 30, STUB_REACH_BYTES = 24 };

/* bti c, adrp x16, ldr x17 from x16, add to x16, or autia1716 */
static inline bool arch_leads_to_stub_jump(uint32_t code) {
  return code == 0xd503245f || (code & 0x9f00001f) == 0x90000010 ||
         (code & 0xffc003ff) == 0xf9400211 || (code & 0xffc003ff) == 0x91000210 ||
         code == 0xd503219f;
}

/* An entry of the PLT, or a veneer for a far call. Not the PLT's head, which has pushed two words.
 */
static inline bool arch_is_in_stub(uintptr_t instruction) {
  enum { REACH = STUB_REACH_BYTES / sizeof(uint32_t) };
  const uint32_t *code = (const uint32_t *)(instruction & -sizeof *code);
  int after = 0;
  int before = 1;
  while (after < REACH - 1 && arch_leads_to_stub_jump(code[after])) after++;
  while (before < REACH && arch_leads_to_stub_jump(code[-before])) before++;
  return (code[after] & ~0x20U) == 0xd61f0200 && code[-before] != 0xa9bf7bf0; /* br x16, or x17 */
}

/* ---- A caller's SP, which the slot of the return address does not tell ---- */

typedef struct {
  uintptr_t sp;
} SpNote;

static inline SpNote sp_note(uintptr_t sp) { return (SpNote){sp}; }

static inline uintptr_t noted_sp(const uintptr_t *slot, SpNote note) {
  (void)slot;
  return note.sp;
}

#define RULE_SHAPE uint32_t words : RULE_WORDS_BITS, bp_depth : RULE_BP_BITS, gap : RULE_GAP_BITS
#define RULE_GAP(rule) ((rule).gap)
#define RULE_WITH_GAP(words) .gap = (words)
enum { RULE_WORDS_BITS = 10, RULE_BP_BITS = 2, RULE_GAP_BITS = 12 };
enum { MOST_GAP_WORDS = (1 << RULE_GAP_BITS) - 1 };

/* ---- Where a walk starts. No slot outlasts a tail call, so this has the values themselves ---- */

typedef struct {
  uintptr_t address;
  const uintptr_t *sp;
  uintptr_t bp;
} Caller;

#define THIS_CALLER()                                                                              \
  ((Caller){arch_unsigned((uintptr_t)__builtin_return_address(0)), __builtin_dwarf_cfa(),          \
            *(const uintptr_t *)__builtin_frame_address(0)})

static inline uintptr_t caller_address(Caller caller) { return caller.address; }
static inline const uintptr_t *caller_sp(Caller caller) { return caller.sp; }

#endif
