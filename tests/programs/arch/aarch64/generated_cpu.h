/* What a JIT compiler might write for aarch64. Most of it calls its second argument. */
#ifndef TESTS_GENERATED_CPU_H
#define TESTS_GENERATED_CPU_H

#include <stdint.h>

enum { CODE_BYTES = 32 };
typedef uint32_t Code[CODE_BYTES / sizeof(uint32_t)];

#define PUSH_RECORD 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define POP_RECORD 0xa8c17bfd
#define RETURN 0xd65f03c0

/* As V8's entry does, it keeps room above its record, which so does not tell the caller's SP. It
 * signs its return address, too. */
static const Code WITH_FRAME = {0xd503233f, /* paciasp */
                                0xa9bd7bfd, /* stp x29, x30, [sp, #-48]! */
                                0x910003fd, /* mov x29, sp */
                                0xd63f0020, /* blr x1 */
                                0xa8c37bfd, /* ldp x29, x30, [sp], #48 */
                                0xd50323bf, /* autiasp */
                                RETURN};
/* mov x29, x2; blr x1 */
static const Code WITH_DATA = {PUSH_RECORD, 0xaa0203fd, 0xd63f0020, POP_RECORD, RETURN};
/* str x30, [sp, #-16]!; blr x1; ldr x30, [sp], #16 */
static const Code FRAMELESS = {0xf81f0ffe, 0xd63f0020, 0xf84107fe, RETURN};
/* With a frame, and then as an interpreter calls: mov x29, sp; adr x30, .+8; br x2 */
static const Code INTERPRETER = {PUSH_RECORD, 0x910003fd, 0x1000005e,
                                 0xd61f0040,  POP_RECORD, RETURN};
/* Unlike all of those: four times mov, or movk, x0 */
static const Code OTHER = {0xd2822220, 0xf2a44440, 0xf2c66660, 0xf2e88880, RETURN};

/* This calls its first, with an even number of spare words in its frame.
 * str x30, [sp, #-16]!; sub sp, sp, #N; blr x0; add sp, sp, #N; ldr x30, [sp], #16 */
#define CODE_WITH_FRAME_OF(words)                                                                  \
  {                                                                                                \
    0xf81f0ffe, 0xd10003ff | (words) << 13, 0xd63f0000, 0x910003ff | (words) << 13, 0xf84107fe,    \
        RETURN                                                                                     \
  }

#endif
