#include "stack/unwind_expression.h"

/* DW_OP_* (DWARF 5, section 7.7.1). */
enum {
  OP_DEREF = 0x06,
  OP_CONST1U = 0x08, /* Unsigned and signed take turns, for 1, 2, 4 and 8 bytes. */
  OP_CONST8S = 0x0f,
  OP_CONSTU,
  OP_CONSTS,
  OP_DUP,
  OP_DROP,
  OP_OVER,
  OP_PICK,
  OP_SWAP,
  OP_AND = 0x1a,
  OP_MINUS = 0x1c,
  OP_MUL = 0x1e,
  OP_NEG,
  OP_NOT,
  OP_OR,
  OP_PLUS,
  OP_PLUS_UCONST,
  OP_SHL,
  OP_SHR,
  OP_SHRA,
  OP_XOR,
  OP_BRA,
  OP_EQ,
  OP_GE,
  OP_GT,
  OP_LE,
  OP_LT,
  OP_NE,
  OP_SKIP,
  OP_LIT0,
  OP_LIT31 = 0x4f,
  OP_BREG0 = 0x70,
  OP_BREG31 = 0x8f,
  OP_BREGX = 0x92,
  OP_NOP = 0x96,
};

enum { MOST_VALUES = 16, MOST_OPERATIONS = 256, WORD_BITS = 8 * sizeof(uintptr_t) };

/* Any failure is noted in `code`. */
typedef struct {
  DwarfCursor code;
  const uint8_t *start;
  const FrameView *frame;
  size_t count;
  uintptr_t values[MOST_VALUES];
} Machine;

static void push(Machine *machine, uintptr_t value) {
  machine->code.failed |= machine->count == MOST_VALUES;
  if (!machine->code.failed) machine->values[machine->count++] = value;
}

static uintptr_t peek(Machine *machine, uint64_t depth) {
  machine->code.failed |= depth >= machine->count;
  return machine->code.failed ? 0 : machine->values[machine->count - 1 - depth];
}

static uintptr_t pop(Machine *machine) {
  uintptr_t value = peek(machine, 0);
  if (!machine->code.failed) machine->count--;
  return value;
}

static uintptr_t load(Machine *machine, uintptr_t address) {
  uintptr_t value = 0;
  const FrameView *frame = machine->frame;
  if (!machine->code.failed) machine->code.failed = !frame->read(frame->context, address, &value);
  return value;
}

static uintptr_t read_constant(Machine *machine, unsigned operation) {
  size_t bytes = (size_t)1 << (operation - OP_CONST1U) / 2;
  return (operation - OP_CONST1U) % 2 ? (uintptr_t)dwarf_signed(&machine->code, bytes)
                                      : dwarf_unsigned(&machine->code, bytes);
}

static uintptr_t read_from_register(Machine *machine, uint64_t number) {
  machine->code.failed |= number >= REGISTER_COUNT;
  if (machine->code.failed) return 0;
  return machine->frame->registers->value[number] + (uintptr_t)dwarf_sleb(&machine->code);
}

static uintptr_t combine(Machine *machine, unsigned operation) {
  uintptr_t right = pop(machine);
  uintptr_t left = pop(machine);
  switch (operation) {
  case OP_AND: return left & right;
  case OP_OR: return left | right;
  case OP_XOR: return left ^ right;
  case OP_PLUS: return left + right;
  case OP_MINUS: return left - right;
  case OP_MUL: return left * right;
  case OP_SHL: return right < WORD_BITS ? left << right : 0;
  case OP_SHR: return right < WORD_BITS ? left >> right : 0;
  case OP_SHRA: return (uintptr_t)((intptr_t)left >> (right < WORD_BITS ? right : WORD_BITS - 1));
  case OP_EQ: return left == right;
  case OP_NE: return left != right;
  case OP_GE: return (intptr_t)left >= (intptr_t)right;
  case OP_GT: return (intptr_t)left > (intptr_t)right;
  case OP_LE: return (intptr_t)left <= (intptr_t)right;
  case OP_LT: return (intptr_t)left < (intptr_t)right;
  default: machine->code.failed = true; return 0;
  }
}

/* The value that an operation pushes. */
static uintptr_t compute(Machine *machine, unsigned operation) {
  DwarfCursor *code = &machine->code;
  switch (operation) {
  case OP_LIT0 ... OP_LIT31: return operation - OP_LIT0;
  case OP_CONST1U ... OP_CONST8S: return read_constant(machine, operation);
  case OP_CONSTU: return dwarf_uleb(code);
  case OP_CONSTS: return (uintptr_t)dwarf_sleb(code);
  case OP_BREG0 ... OP_BREG31: return read_from_register(machine, operation - OP_BREG0);
  case OP_BREGX: return read_from_register(machine, dwarf_uleb(code));
  case OP_DUP: return peek(machine, 0);
  case OP_OVER: return peek(machine, 1);
  case OP_PICK: return peek(machine, dwarf_byte(code));
  case OP_DEREF: return load(machine, pop(machine));
  case OP_NEG: return -pop(machine);
  case OP_NOT: return ~pop(machine);
  case OP_PLUS_UCONST: return pop(machine) + dwarf_uleb(code);
  default: return combine(machine, operation);
  }
}

static void jump_if(Machine *machine, bool taken) {
  DwarfCursor *code = &machine->code;
  int64_t distance = dwarf_signed(code, 2);
  code->failed |= distance < machine->start - code->at || distance > code->end - code->at;
  if (taken && !code->failed) code->at += distance;
}

static void swap(Machine *machine) {
  uintptr_t top = pop(machine);
  uintptr_t below = pop(machine);
  push(machine, top);
  push(machine, below);
}

static void execute(Machine *machine, unsigned operation) {
  switch (operation) {
  case OP_NOP: break;
  case OP_DROP: pop(machine); break;
  case OP_SWAP: swap(machine); break;
  case OP_SKIP: jump_if(machine, true); break;
  case OP_BRA: jump_if(machine, pop(machine)); break;
  default: push(machine, compute(machine, operation));
  }
}

bool unwind_expression_evaluate(DwarfCursor code, const FrameView *frame, const uintptr_t *pushed,
                                uintptr_t *result) {
  Machine machine = {.code = code, .start = code.at, .frame = frame};
  if (pushed) push(&machine, *pushed);
  for (int done = 0; dwarf_has_more(&machine.code); done++) {
    if (done == MOST_OPERATIONS) return false;
    execute(&machine, dwarf_byte(&machine.code));
  }
  *result = pop(&machine);
  return !machine.code.failed;
}
