/* The planner's A64 half, on any host. Capstone reads back what it has written.
 *
 * sources: analyzer/plan/arch/aarch64/cpu.c analyzer/plan/instructions.c
 */
#include "harness/harness.h"
#include "plan/instructions.h"

enum { FUNCTION = 0x2345670, CELL = 0x1001f00 };

#define BTI_C 0xd503245f
#define PACIASP 0xd503233f
#define PACIBSP 0xd503237f
#define PUSH_FRAME 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define RET 0xd65f03c0

#define CODE(...)                                                                                  \
  ((Loaded){FUNCTION, sizeof((uint32_t[]){__VA_ARGS__}), (uint8_t *)(uint32_t[]){__VA_ARGS__}})

/* Capstone's versions differ in the names of hints, and in the # before a number. */
static void add_instruction(GString *text, Decoder *decoder, Loaded *code) {
  static const char *const hints[] = {
      [25] = "paciasp", [27] = "pacibsp", [29] = "autiasp", [31] = "autibsp", [34] = "bti c"};
  uint32_t word = *(const uint32_t *)code->bytes;
  const cs_insn *instruction = decode(decoder, code);
  cr_assert_not_null(instruction, "%08x", word);
  bool is_hint = word >> 12 == BTI_C >> 12;
  const char *line = is_hint ? hints[word >> 5 & 0x7f]
                             : formatted("%s %s", instruction->mnemonic, instruction->op_str);
  for (; *line; line++)
    if (*line != '#' && (*line != ' ' || line[1])) g_string_append_c(text, *line);
}

static const char *listing(const uint8_t *bytes, size_t capacity, uint64_t address) {
  g_autoptr(Decoder) decoder = decoder_new();
  g_autoptr(GString) text = g_string_new(NULL);
  for (Loaded code = {address, capacity, bytes}; code.size && *(const uint32_t *)code.bytes;) {
    if (text->len) g_string_append(text, "; ");
    add_instruction(text, decoder, &code);
  }
  return formatted("%s", text->str);
}

typedef struct {
  const char *refusal, *patch, *to_hook, *original;
  uint64_t kept; /* Bytes before the patch. */
} Result;

static Result divert_to(Loaded function, uint64_t cell) {
  g_autoptr(Decoder) decoder = decoder_new();
  Diversion made = {0};
  bool fakes_calls = false;
  const char *refusal = cpu_divert(decoder, function, cell, &made, &fakes_calls);
  if (refusal) return (Result){.refusal = refusal};
  return (Result){"", listing(made.patch, made.patched.bytes, made.patched.start),
                  listing(made.cell.to_hook, CELL_CODE_BYTES, cell + offsetof(Cell, to_hook)),
                  listing(made.cell.original, CELL_CODE_BYTES, cell + offsetof(Cell, original)),
                  made.patched.start - function.address};
}

#define DIVERT(...) divert_to(CODE(__VA_ARGS__), CELL)

Test(plan_aarch64, one_branch_displaces_one_instruction) {
  Result result = DIVERT(PUSH_FRAME, RET);
  cr_assert_eq(result.kept, 0);
  cr_assert_str_eq(result.patch, "b 0x1001f08");
  cr_assert_str_eq(result.to_hook, "ldr x16, 0x1001f00; br x16");
  cr_assert_str_eq(result.original, "bti c; stp x29, x30, [sp, -0x10]!; b 0x2345674");
  cr_assert_str_eq(DIVERT(RET).original, "bti c; ret; b 0x2345674");
}

Test(plan_aarch64, the_landing_pad_stays) {
  Result result = DIVERT(BTI_C, PACIASP, PUSH_FRAME);
  cr_assert_eq(result.kept, 4);
  cr_assert_str_eq(result.to_hook, "ldr x16, 0x1001f00; br x16");
  cr_assert_str_eq(result.original, "bti c; paciasp; b 0x2345678");
  cr_assert_str_eq(DIVERT(BTI_C).refusal, TOO_SHORT);
}

Test(plan_aarch64, a_signature_is_undone_and_made_again_with_its_key) {
  Result result = DIVERT(PACIASP, PUSH_FRAME, RET);
  cr_assert_eq(result.kept, 4);
  cr_assert_str_eq(result.to_hook, "autiasp; ldr x16, 0x1001f00; br x16");
  cr_assert_str_eq(result.original, "paciasp; stp x29, x30, [sp, -0x10]!; b 0x2345678");
  result = DIVERT(PACIBSP, PUSH_FRAME, RET);
  cr_assert_str_eq(result.to_hook, "autibsp; ldr x16, 0x1001f00; br x16");
  cr_assert_str_eq(result.original, "pacibsp; stp x29, x30, [sp, -0x10]!; b 0x2345678");
}

Test(plan_aarch64, what_is_relative_keeps_its_target) {
  static const struct {
    uint32_t word;
    const char *before, *after;
  } cases[] = {
      {0xb4000200, "cbz x0, 0x23456b0", "cbz x0, 0x1001f4c; b 0x2345674; b 0x23456b0"},
      {0x35ffffe1, "cbnz w1, 0x234566c", "cbnz w1, 0x1001f4c; b 0x2345674; b 0x234566c"},
      {0xb7ffffc2, "tbnz x2, 0x3f, 0x2345668",
       "tbnz x2, 0x3f, 0x1001f4c; b 0x2345674; b 0x2345668"},
      {0x54000108, "b.hi 0x2345690", "b.hi 0x1001f4c; b 0x2345674; b 0x2345690"},
      {0x17fffc00, "b 0x2344670", "b 0x1001f4c; b 0x2345674; b 0x2344670"},
      {0xb0000021, "adrp x1, 0x234a000", "adrp x1, 0x234a000; b 0x2345674"},
      {0xf0ff0003, "adrp x3, 0x348000", "adrp x3, 0x348000; b 0x2345674"},
      {0x70000042, "adr x2, 0x234567b", "adrp x2, 0x2345000; add x2, x2, 0x67b; b 0x2345674"},
      {0x58000105, "ldr x5, 0x2345690",
       "adrp x5, 0x2345000; add x5, x5, 0x690; ldr x5, [x5]; b 0x2345674"},
      {0x18ffffe6, "ldr w6, 0x234566c",
       "adrp x6, 0x2345000; add x6, x6, 0x66c; ldr w6, [x6]; b 0x2345674"},
      {0x98000047, "ldrsw x7, 0x2345678",
       "adrp x7, 0x2345000; add x7, x7, 0x678; ldrsw x7, [x7]; b 0x2345674"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    cr_expect_str_eq(listing((const uint8_t *)&cases[i].word, 4, FUNCTION), cases[i].before);
    cr_expect_str_eq(DIVERT(cases[i].word, RET).original, formatted("bti c; %s", cases[i].after));
  }
}

Test(plan_aarch64, cells_may_lie_below_the_modules_first_address) {
  Result result = divert_to(CODE(0xb0000021, RET), (uint64_t)-0x6000);
  cr_assert_str_eq(result.patch, "b 0xffffffffffffa008");
  cr_assert_str_eq(result.original, "bti c; adrp x1, 0x234a000; b 0x2345674");
}

Test(plan_aarch64, refuses_what_it_cannot_move_or_reach) {
  static const uint32_t words[] = {
      0x94000010, /* bl */
      0xd63f0020, /* blr x1 */
      0xd73f0822, /* blraa x1, x2 */
      0xd4000001, /* svc 0 */
      0x5c000040, /* ldr d0, a literal */
      0xd8000040, /* prfm, a literal */
      0x5800005f, /* ldr xzr, a literal */
      0xd50324ff, /* pacm */
      0xdac1a3fe, /* paciasppc */
      0xffffffff, /* No instruction. */
  };
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    cr_expect_str_eq(DIVERT(words[i], RET).refusal, IMMOVABLE, "%08x", words[i]);
  cr_assert_str_eq(divert_to(CODE(RET), FUNCTION + (1 << 27)).refusal, OUT_OF_REACH);
  cr_assert_str_eq(divert_to(CODE(RET), FUNCTION + (1 << 27) - 128).refusal, "");
}

Test(plan_aarch64, finds_branches_and_forwarders) {
  g_autoptr(Decoder) decoder = decoder_new();
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Branch));
  cpu_decode_branches(decoder, CODE(PUSH_FRAME, 0x94000010, 0xb0000021, 0x35ffffe1, RET), branches);
  cr_assert_eq(branches->len, 2);
  const Branch *found = (const Branch *)branches->data;
  cr_assert(found[0].from == FUNCTION + 4 && found[0].to == FUNCTION + 68 && found[0].is_call);
  cr_assert(found[1].from == FUNCTION + 12 && found[1].to == FUNCTION + 8 && !found[1].is_call);

  cr_assert_eq(cpu_forwards_to(decoder, CODE(BTI_C, 0x14000010)), FUNCTION + 68);
  cr_assert_eq(cpu_forwards_to(decoder, CODE(0x94000010)), 0);
  cr_assert_eq(cpu_forwards_to(decoder, CODE(PUSH_FRAME, 0x14000010)), 0);
}

Test(plan_aarch64, finds_the_variables_that_a_function_names) {
  g_autoptr(Decoder) decoder = decoder_new();
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
  Loaded code = CODE(0xb0000021, 0xf9400822, 0x91010023, 0xb9000460, 0xf9400400, RET);
  cr_assert_str_eq(listing(code.bytes, code.size, code.address),
                   "adrp x1, 0x234a000; ldr x2, [x1, 0x10]; add x3, x1, 0x40; str w0, [x3, 4]; "
                   "ldr x0, [x0, 8]; ret");
  cpu_find_references(decoder, code, (Extent){0, UINT64_MAX}, addresses);
  const uint64_t expected[] = {0x234a010, 0x234a040, 0x234a044};
  cr_assert_eq(addresses->len, G_N_ELEMENTS(expected));
  cr_assert_arr_eq(addresses->data, expected, sizeof expected);
}
