#include "plan/instructions.h"

#include <string.h>

enum {
  JUMP_BYTES = 5,
  CALL = 0xe8,
  JUMP = 0xe9,
  SHORT_JUMP = 0xeb,
  SHORT_CONDITIONAL = 0x70,
  ESCAPE = 0x0f,
  CONDITIONAL = 0x80, /* After ESCAPE. */
  CONDITION_MASK = 0x0f,
  FIRST_LOOP = 0xe0,
  LAST_LOOP = 0xe3,
};

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

Decoder *decoder_new(void) { return decoder_open(CS_ARCH_X86, CS_MODE_64); }

static bool is_in(const cs_insn *instruction, uint8_t group) {
  return memchr(instruction->detail->groups, group, instruction->detail->groups_count) != NULL;
}

static bool names_target(const cs_insn *instruction) {
  const cs_x86 *detail = &instruction->detail->x86;
  return detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM &&
         (is_in(instruction, CS_GRP_JUMP) || is_in(instruction, CS_GRP_CALL) ||
          is_in(instruction, CS_GRP_BRANCH_RELATIVE));
}

static uint64_t target_of(const cs_insn *instruction) {
  return (uint64_t)instruction->detail->x86.operands[0].imm;
}

/* The decoder falls into step again soon after an instruction that it does not know. */
void cpu_decode_branches(Decoder *decoder, Loaded code, GArray *branches) {
  while (code.size) {
    const cs_insn *instruction = decode(decoder, &code);
    if (!instruction) code = skip(code, 1);
    if (!instruction || !names_target(instruction)) continue;
    Branch branch = {instruction->address, target_of(instruction), is_in(instruction, CS_GRP_CALL)};
    g_array_append_val(branches, branch);
  }
}

static int32_t read_distance(const uint8_t *bytes) {
  int32_t distance = 0;
  memcpy(&distance, bytes, sizeof distance);
  return distance;
}

static bool is_conditional(uint8_t opcode, uint8_t kind) {
  return (opcode & ~CONDITION_MASK) == kind;
}

static bool is_short_branch(uint8_t opcode) {
  return opcode == SHORT_JUMP || is_conditional(opcode, SHORT_CONDITIONAL) ||
         (opcode >= FIRST_LOOP && opcode <= LAST_LOOP);
}

/* Nearly every distance leads elsewhere, so that is tested first. */
void cpu_guess_branches(Loaded code, Extent targets, void (*visit)(Branch, void *), void *context) {
  for (uint64_t i = 0; i + 1 < code.size; i++) {
    uint64_t from = code.address + i;
    const uint8_t *at = code.bytes + i;
    uint64_t to = from + 2 + (uint64_t)(int8_t)at[1];
    if (to - targets.start < targets.bytes && is_short_branch(*at))
      visit((Branch){from, to, false}, context);
    if (i + JUMP_BYTES > code.size) continue;
    to = from + JUMP_BYTES + (uint64_t)read_distance(at + 1);
    if (to - targets.start < targets.bytes &&
        (*at == CALL || *at == JUMP || (is_conditional(*at, CONDITIONAL) && i && at[-1] == ESCAPE)))
      visit((Branch){from, to, *at == CALL}, context);
  }
}

static const x86_op_mem *find_relative_operand(const cs_insn *instruction) {
  const cs_x86 *detail = &instruction->detail->x86;
  for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count;
       operand++)
    if (operand->type == X86_OP_MEM &&
        (operand->mem.base == X86_REG_RIP || operand->mem.base == X86_REG_EIP))
      return &operand->mem;
  return NULL;
}

/* An immediate of up to four bytes may follow the distance. */
static bool may_refer_to(Loaded code, Extent targets) {
  for (uint64_t i = 0; i + sizeof(int32_t) <= code.size; i++) {
    uint64_t furthest =
        code.address + i + 2 * sizeof(int32_t) + (uint64_t)read_distance(code.bytes + i);
    if (furthest - targets.start < targets.bytes + sizeof(int32_t)) return true;
  }
  return false;
}

void cpu_find_references(Decoder *decoder, Loaded function, Extent targets, GArray *addresses) {
  if (!may_refer_to(function, targets)) return;
  while (function.size) {
    const cs_insn *instruction = decode(decoder, &function);
    if (!instruction) function = skip(function, 1);
    const x86_op_mem *operand = instruction ? find_relative_operand(instruction) : NULL;
    uint64_t address = operand ? function.address + (uint64_t)operand->disp : 0;
    if (operand && address - targets.start < targets.bytes) g_array_append_val(addresses, address);
  }
}

/* An indirect call has to land on it, so it stays where it is. */
static Loaded after_landing_pad(Loaded function) {
  bool has_pad =
      function.size >= sizeof endbr64 && memcmp(function.bytes, endbr64, sizeof endbr64) == 0;
  return skip(function, has_pad ? sizeof endbr64 : 0);
}

uint64_t cpu_forwards_to(Decoder *decoder, Loaded function) {
  Loaded code = after_landing_pad(function);
  const cs_insn *first = decode(decoder, &code);
  return first && first->id == X86_INS_JMP && names_target(first) ? target_of(first) : 0;
}

/* ---- Writing instructions ------------------------------------------------------------------- */

#define PUT(writer, ...)                                                                           \
  put_bytes(writer, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* It counts from the end of the instruction, which has `rest` more bytes. */
static void put_distance(Writer *writer, uint64_t target, size_t rest) {
  int64_t distance = (int64_t)(target - (writer->address + sizeof(int32_t) + rest));
  writer->failed |= distance != (int32_t)distance;
  put_bytes(writer, &(int32_t){(int32_t)distance}, sizeof(int32_t));
}

static void put_jump(Writer *writer, uint64_t target) {
  PUT(writer, JUMP);
  put_distance(writer, target, 0);
}

/* The callee returns into the function, which has unwind information. No cell has any. */
static void put_call(Writer *writer, uint64_t target, uint64_t return_address) {
  // NOLINTBEGIN(readability-magic-numbers)
  PUT(writer, 0x50, 0x50, 0x48, 0x8d, 0x05); /* push %rax; push %rax; lea ...(%rip), %rax */
  put_distance(writer, return_address, 0);
  PUT(writer, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
  // NOLINTEND(readability-magic-numbers)
  put_jump(writer, target);
}

static void move_branch(Writer *writer, const cs_insn *instruction, bool *fakes_calls) {
  const uint8_t *bytes = instruction->bytes;
  uint64_t target = target_of(instruction);
  if (bytes[0] == CALL) {
    put_call(writer, target, instruction->address + instruction->size);
    *fakes_calls = true;
  } else if (bytes[0] == JUMP || bytes[0] == SHORT_JUMP) {
    put_jump(writer, target);
  } else if (is_conditional(bytes[0], SHORT_CONDITIONAL) ||
             (bytes[0] == ESCAPE && is_conditional(bytes[1], CONDITIONAL))) {
    PUT(writer, ESCAPE, CONDITIONAL | (bytes[bytes[0] == ESCAPE] & CONDITION_MASK));
    put_distance(writer, target, 0);
  } else {
    writer->failed = true;
  }
}

static void move_relative(Writer *writer, const cs_insn *instruction, const x86_op_mem *operand) {
  size_t before = instruction->detail->x86.encoding.disp_offset;
  size_t after = before + sizeof(int32_t);
  writer->failed |= operand->base != X86_REG_RIP || !before || after > instruction->size ||
                    read_distance(instruction->bytes + before) != operand->disp;
  if (writer->failed) return;
  put_bytes(writer, instruction->bytes, before);
  put_distance(writer, instruction->address + instruction->size + (uint64_t)operand->disp,
               instruction->size - after);
  put_bytes(writer, instruction->bytes + after, instruction->size - after);
}

static void move(Writer *writer, const cs_insn *instruction, bool *fakes_calls) {
  const x86_op_mem *relative = find_relative_operand(instruction);
  if (names_target(instruction))
    move_branch(writer, instruction, fakes_calls);
  else if (is_in(instruction, CS_GRP_CALL) || is_in(instruction, CS_GRP_INT))
    writer->failed = true;
  else if (relative)
    move_relative(writer, instruction, relative);
  else
    put_bytes(writer, instruction->bytes, instruction->size);
}

static bool write_original(Decoder *decoder, Loaded code, Writer writer, bool *fakes_calls) {
  put_bytes(&writer, endbr64, sizeof endbr64);
  for (uint64_t end = code.address + JUMP_BYTES; code.address < end;) {
    const cs_insn *instruction = decode(decoder, &code);
    if (!instruction) return false;
    move(&writer, instruction, fakes_calls);
  }
  put_jump(&writer, code.address);
  return !writer.failed;
}

const char *cpu_divert(Decoder *decoder, Loaded function, uint64_t cell, Diversion *diversion,
                       bool *fakes_calls) {
  Loaded code = after_landing_pad(function);
  if (code.size < JUMP_BYTES) return TOO_SHORT;
  Writer patch = writer_of_patch(diversion, code.address, JUMP_BYTES);
  Writer to_hook = writer_of_way_to_hook(diversion, cell);
  put_jump(&patch, to_hook.address);
  if (patch.failed) return OUT_OF_REACH;
  PUT(&to_hook, 0xff, 0x25); // NOLINT(readability-magic-numbers): jmp *...(%rip)
  put_distance(&to_hook, cell + offsetof(Cell, hook), 0);
  bool moved = write_original(decoder, code, writer_of_original(diversion, cell), fakes_calls);
  return moved ? NULL : IMMOVABLE;
}
