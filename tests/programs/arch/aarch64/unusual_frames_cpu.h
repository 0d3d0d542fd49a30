/* The functions of hosts/unusual_unwind_info.c for aarch64. */
#ifndef TESTS_UNUSUAL_FRAMES_CPU_H
#define TESTS_UNUSUAL_FRAMES_CPU_H

#define SAVE_LINK "str x30, [sp, #-16]!\n"
#define LINK_IS_SAVED ".cfi_def_cfa_offset 16\n .cfi_offset x30, -16\n"
#define CALL_AND_LEAVE "blr x1\n ldr x30, [sp], #16"

// clang-format off
FUNCTION(by_other_register,
         "stp x19, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x19, -16\n"
         ".cfi_offset x30, -8\n mov x19, sp\n .cfi_def_cfa_register x19\n"
         "and x9, x19, #-64\n mov sp, x9\n blr x1\n mov sp, x19\n ldp x19, x30, [sp], #16");

/* It signs its return address with the second key. */
FUNCTION(by_nested_states,
         ".cfi_b_key_frame\n hint #27\n .cfi_negate_ra_state\n" SAVE_LINK LINK_IS_SAVED
         ".cfi_remember_state\n .cfi_def_cfa_offset 96\n nop\n"
         ".cfi_remember_state\n .cfi_undefined x30\n nop\n .cfi_restore_state\n nop\n"
         ".cfi_restore_state\n .cfi_offset x29, -8\n nop\n .cfi_restore x29\n"
         ".cfi_offset d8, -8\n" CALL_AND_LEAVE "\n hint #31");

/* The frame's address is *(sp + 8) + 16. */
FUNCTION(by_saved_pointer,
         SAVE_LINK ".cfi_offset x30, -16\n mov x9, sp\n and sp, x9, #-32\n stp x9, x9, [sp, #-16]!\n"
         ".cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 16\n blr x1\n"
         "ldr x9, [sp]\n mov sp, x9\n ldr x30, [sp], #16");

/* It is sp + (1 < 2 ? 2 << 3 : 31). */
FUNCTION(by_branching_expression,
         SAVE_LINK ".cfi_offset x30, -16\n"
         ".cfi_escape 0x0f, 17, 0x8f, 0, 0x31, 0x32, 0x2d, 0x28, 4, 0, 0x4f, 0x2f, 4, 0,"
         "0x08, 2, 0x33, 0x24, 0x22\n" CALL_AND_LEAVE);

FUNCTION(by_register_after_expression,
         SAVE_LINK LINK_IS_SAVED ".cfi_escape 0x0f, 2, 0x8f, 48\n nop\n"
         ".cfi_def_cfa_register sp\n" CALL_AND_LEAVE);

FUNCTION(with_return_in_register,
         "str x19, [sp, #-16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x19, -16\n"
         "mov x19, x30\n .cfi_register x30, x19\n blr x1\n mov x30, x19\n ldr x19, [sp], #16");

FUNCTION(after_a_long_gap,
         ".fill 100, 4, 0xd503201f\n .cfi_def_cfa_offset 32\n .fill 300, 4, 0xd503201f\n"
         ".cfi_def_cfa_offset 48\n .fill 70000, 4, 0xd503201f\n"
         SAVE_LINK LINK_IS_SAVED CALL_AND_LEAVE);
// clang-format on

#endif
