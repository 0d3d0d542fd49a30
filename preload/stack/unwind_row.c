#include "stack/unwind_row.h"

/* DW_CFA_*. The last three have an operand in their low bits. */
enum {
  CFA_NOP = 0x00,
  CFA_SET_LOC,
  CFA_ADVANCE_LOC1,
  CFA_ADVANCE_LOC2,
  CFA_ADVANCE_LOC4,
  CFA_OFFSET_EXTENDED,
  CFA_RESTORE_EXTENDED,
  CFA_UNDEFINED,
  CFA_SAME_VALUE,
  CFA_REGISTER,
  CFA_REMEMBER_STATE,
  CFA_RESTORE_STATE,
  CFA_DEF_CFA,
  CFA_DEF_CFA_REGISTER,
  CFA_DEF_CFA_OFFSET,
  CFA_DEF_CFA_EXPRESSION,
  CFA_EXPRESSION,
  CFA_OFFSET_EXTENDED_SF,
  CFA_DEF_CFA_SF,
  CFA_DEF_CFA_OFFSET_SF,
  CFA_VAL_OFFSET,
  CFA_VAL_OFFSET_SF,
  CFA_VAL_EXPRESSION,
  CFA_GNU_ARGS_SIZE = 0x2e,
  CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
  CFA_ADVANCE_LOC = 0x40,
  CFA_OFFSET = 0x80,
  CFA_RESTORE = 0xc0,
};

enum { LOW_OPERAND_MASK = 0x3f, MOST_REMEMBERED_ROWS = 8 };

typedef struct {
  const UnwindEntry *entry;
  DwarfCursor code;
  uintptr_t address, wanted_address;
  UnwindRow *row;
  UnwindRow initial; /* As the shared instructions left it. */
  /* These outlast an expression for the frame's address: OpenSSL then sets only the register. */
  uint64_t frame_base;
  int64_t frame_offset;
} Interpreter;

static Place place_of(Interpreter *in, PlaceKind kind, uint64_t base, int64_t operand) {
  in->code.failed |= operand != (int32_t)operand;
  if (base >= REGISTER_COUNT) return (Place){.kind = PLACE_LOST};
  return (Place){(uint8_t)kind, (uint8_t)base, (int32_t)operand};
}

static int64_t scaled(const Interpreter *in, uint64_t units) {
  return (int64_t)(units * (uint64_t)in->entry->data_unit);
}

static int64_t read_offset(Interpreter *in) { return scaled(in, dwarf_uleb(&in->code)); }

static int64_t read_signed_offset(Interpreter *in) {
  return scaled(in, (uint64_t)dwarf_sleb(&in->code));
}

/* An expression is known by its distance from the function's instructions. */
static Place read_expression(Interpreter *in, PlaceKind kind) {
  Place place = place_of(in, kind, 0, in->code.at - in->entry->instructions.at);
  dwarf_block(&in->code);
  return place;
}

DwarfCursor unwind_row_expression(const UnwindEntry *entry, Place place) {
  const DwarfCursor *home = place.operand < 0 ? &entry->shared_instructions : &entry->instructions;
  return dwarf_block(&(DwarfCursor){entry->instructions.at + place.operand, home->end, false});
}

static Place read_place(Interpreter *in, unsigned operation, uint64_t number) {
  switch (operation) {
  case CFA_OFFSET:
  case CFA_OFFSET_EXTENDED: return place_of(in, PLACE_AT_OFFSET, 0, read_offset(in));
  case CFA_OFFSET_EXTENDED_SF: return place_of(in, PLACE_AT_OFFSET, 0, read_signed_offset(in));
  case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
    return place_of(in, PLACE_AT_OFFSET, 0, scaled(in, -dwarf_uleb(&in->code)));
  case CFA_VAL_OFFSET: return place_of(in, PLACE_IS_OFFSET, 0, read_offset(in));
  case CFA_VAL_OFFSET_SF: return place_of(in, PLACE_IS_OFFSET, 0, read_signed_offset(in));
  case CFA_REGISTER: return place_of(in, PLACE_REGISTER, dwarf_uleb(&in->code), 0);
  case CFA_EXPRESSION: return read_expression(in, PLACE_AT_EXPRESSION);
  case CFA_VAL_EXPRESSION: return read_expression(in, PLACE_IS_EXPRESSION);
  case CFA_RESTORE:
  case CFA_RESTORE_EXTENDED:
    return number < REGISTER_COUNT ? in->initial.registers[number] : (Place){0};
  case CFA_SAME_VALUE: return (Place){.kind = PLACE_UNCHANGED};
  case CFA_UNDEFINED: return (Place){.kind = PLACE_LOST};
  default: in->code.failed = true; return (Place){0};
  }
}

/* Registers that no walk needs, such as the vector ones, are passed over. */
static void move_register(Interpreter *in, unsigned operation, uint64_t number) {
  Place place = read_place(in, operation, number);
  if (number < REGISTER_COUNT) in->row->registers[number] = place;
}

static void move_frame(Interpreter *in, unsigned operation) {
  bool sets_base = operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF;
  if (sets_base) in->frame_base = dwarf_uleb(&in->code);
  if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
    in->frame_offset = (int64_t)dwarf_uleb(&in->code);
  else if (operation != CFA_DEF_CFA_REGISTER)
    in->frame_offset = read_signed_offset(in);
  if (sets_base || in->row->frame_address.kind == PLACE_REGISTER)
    in->row->frame_address = place_of(in, PLACE_REGISTER, in->frame_base, in->frame_offset);
}

static void advance(Interpreter *in, uint64_t units) {
  in->address += units * in->entry->code_unit;
}

static void execute(Interpreter *in, unsigned byte) {
  unsigned operation = byte & ~LOW_OPERAND_MASK ?: byte;
  switch (operation) {
  case CFA_NOP: break;
  case CFA_GNU_ARGS_SIZE: dwarf_uleb(&in->code); break;
  case CFA_SET_LOC: in->address = dwarf_pointer(&in->code, in->entry->pointer_encoding); break;
  case CFA_ADVANCE_LOC: advance(in, byte & LOW_OPERAND_MASK); break;
  case CFA_ADVANCE_LOC1: advance(in, dwarf_byte(&in->code)); break;
  case CFA_ADVANCE_LOC2: advance(in, dwarf_unsigned(&in->code, 2)); break;
  case CFA_ADVANCE_LOC4: advance(in, dwarf_unsigned(&in->code, 4)); break;
  case CFA_DEF_CFA:
  case CFA_DEF_CFA_SF:
  case CFA_DEF_CFA_REGISTER:
  case CFA_DEF_CFA_OFFSET:
  case CFA_DEF_CFA_OFFSET_SF: move_frame(in, operation); break;
  case CFA_DEF_CFA_EXPRESSION:
    in->row->frame_address = read_expression(in, PLACE_IS_EXPRESSION);
    break;
  case CFA_OFFSET:
  case CFA_RESTORE: move_register(in, operation, byte & LOW_OPERAND_MASK); break;
  default:
    if (!arch_is_about_signing(operation)) move_register(in, operation, dwarf_uleb(&in->code));
  }
}

static bool run(Interpreter *in, int remembered);

/* Remembered rows are kept by recursion, so the usual function pays for none or one. */
static NOINLINE void run_remembering(Interpreter *in, int remembered) {
  UnwindRow row = *in->row;
  uint64_t frame_base = in->frame_base;
  int64_t frame_offset = in->frame_offset;
  in->code.failed |= remembered > MOST_REMEMBERED_ROWS;
  if (!run(in, remembered)) return;
  *in->row = row;
  in->frame_base = frame_base;
  in->frame_offset = frame_offset;
}

/* Returns true if it stops because the last remembered row is to be restored. */
static bool run(Interpreter *in, int remembered) {
  while (dwarf_has_more(&in->code) && in->address <= in->wanted_address) {
    unsigned byte = dwarf_byte(&in->code);
    if (byte == CFA_RESTORE_STATE) return true;
    if (byte == CFA_REMEMBER_STATE)
      run_remembering(in, remembered + 1);
    else
      execute(in, byte);
  }
  return false;
}

static bool run_whole(Interpreter *in, DwarfCursor code) {
  in->code = code;
  return !run(in, 0) && !in->code.failed;
}

bool unwind_row_at(const UnwindEntry *entry, uintptr_t ip, UnwindRow *row) {
  *row = (UnwindRow){.frame_address.kind = PLACE_LOST};
  Interpreter in = {.entry = entry, .address = entry->start, .wanted_address = ip, .row = row};
  if (!run_whole(&in, entry->shared_instructions)) return false;
  in.initial = *row;
  return run_whole(&in, entry->instructions);
}
