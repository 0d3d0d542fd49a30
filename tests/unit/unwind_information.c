/* A program's unwind information may be wrong, and the recorder must survive it.
 *
 * sources: preload/stack/dwarf_cursor.c preload/stack/unwind_table.c preload/stack/unwind_row.c
 * sources: preload/stack/unwind_expression.c
 */
#include "stack/unwind_expression.h"
#include "stack/unwind_row.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <sys/mman.h>

enum { FUNCTION_START = 0x100 };

/* An index and one function of 16 bytes, which pushes BP and then realigns its stack. */
// clang-format off
static const uint8_t sound[] = {
    1, 0x1b, 0x03, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 44, 0, 0, 0,
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, REGISTER_SP, 8, 0x90, 1, 0, 0,
    24, 0, 0, 0, 28, 0, 0, 0, 0xcc, 0, 0, 0, 16, 0, 0, 0, 0,
    0x41, 0x0e, 16, 0x80 + REGISTER_BP, 2, 0x44, 0x0f, 3, 0x70 + REGISTER_BP, 0x78, 0x06};
// clang-format on

/* A copy that ends where readable memory does. */
static LoadedModule place_module(void) {
  uint8_t *pages =
      mmap(NULL, 2UL * page_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert(pages != MAP_FAILED && mprotect(pages + page_bytes(), page_bytes(), PROT_NONE) == 0);
  void *start = memcpy(pages + page_bytes() - sizeof sound, sound, sizeof sound);
  return (LoadedModule){.span = {(uintptr_t)start, sizeof sound}, .unwind_index = start};
}

static bool read_doubled(void *context, uintptr_t address, uintptr_t *value) {
  (void)context;
  *value = 2 * address;
  return true;
}

/* With SP at 1000 and BP at 2000; or 0 if it cannot be told. */
static uintptr_t frame_address_at(const LoadedModule *module, uintptr_t offset) {
  uintptr_t ip = module->span.start + FUNCTION_START + offset;
  UnwindEntry entry;
  UnwindRow row;
  if (!unwind_table_find(module, ip, &entry) || !unwind_row_at(&entry, ip, &row)) return 0;
  Registers registers = {.value = {[REGISTER_SP] = 1000, [REGISTER_BP] = 2000}};
  Place place = row.frame_address;
  if (place.kind == PLACE_REGISTER) return registers.value[place.base] + place.operand;
  uintptr_t result = 0;
  return place.kind == PLACE_IS_EXPRESSION &&
                 unwind_expression_evaluate(unwind_row_expression(&entry, place),
                                            &(FrameView){&registers, read_doubled, NULL}, NULL,
                                            &result)
             ? result
             : 0;
}

Test(unwind_information, has_a_row_for_each_instruction_of_a_function_and_no_other) {
  LoadedModule module = place_module();
  cr_expect_eq(frame_address_at(&module, -1), 0);
  cr_expect_eq(frame_address_at(&module, 0), 1008);
  cr_expect_eq(frame_address_at(&module, 1), 1016);
  cr_expect_eq(frame_address_at(&module, 4), 1016);
  cr_expect_eq(frame_address_at(&module, 5), 2UL * (2000 - 8));
  cr_expect_eq(frame_address_at(&module, 16), 0);
}

Test(unwind_information, that_is_damaged_is_not_read_past_its_module) {
  enum { TRIALS = 200000 };
  LoadedModule module = place_module();
  uint8_t *bytes = (uint8_t *)module.span.start;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int refused = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    memcpy(bytes, sound, sizeof sound);
    for (int i = 0; i <= trial % 3; i++)
      bytes[g_rand_int_range(random, 0, sizeof sound)] = (uint8_t)g_rand_int(random);
    refused += !frame_address_at(&module, 15);
  }
  cr_expect(refused > TRIALS / 2 && refused < TRIALS, "%d were refused", refused);
}

Test(unwind_information, with_an_endless_expression_is_refused) {
  static const uint8_t skip_back[] = {0x2f, 0xfd, 0xff};
  DwarfCursor code = {skip_back, skip_back + sizeof skip_back, false};
  cr_expect_not(unwind_expression_evaluate(code, &(FrameView){0}, NULL, &(uintptr_t){0}));
}
