/* What a module's symbols and code say of a call: the aliases of its function, the function that it
 * calls, and the size that it gives to operator delete. */
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/symbol_table.h"

#include <string.h>

void module_symbols_aliases(ModuleSymbols *module, uint64_t return_offset, GPtrArray *names) {
  const IndexedRange *symbol = module_symbols_symbol(module, return_offset);
  if (symbol) symbol_table_aliases(module->functions, symbol, names);
}

/* A constructor has two symbols that read alike. */
bool module_symbols_is_merged(ModuleSymbols *module, uint64_t return_offset) {
  g_autoptr(GPtrArray) aliases = g_ptr_array_new();
  module_symbols_aliases(module, return_offset, aliases);
  for (guint i = 1; i < aliases->len; i++) {
    g_autofree char *first = name_of_symbol(aliases->pdata[0]);
    g_autofree char *other = name_of_symbol(aliases->pdata[i]);
    if (g_strcmp0(first, other) != 0) return true;
  }
  return false;
}

/* NULL unless the file has all of them. */
static const char *bytes_at(const ElfFile *file, uint64_t address, size_t bytes) {
  uint64_t room = 0;
  const char *start = elf_file_loaded(file, address, &room);
  return bytes <= room ? start : NULL;
}

/* What a call goes to: a function, or else whatever is in a slot. Either may be 0. */
typedef struct {
  uint64_t function, slot;
} Callee;

/* How to read the code of a CPU. A recording may be from either. */
typedef struct {
  /* Of the instruction that ends at `end`. */
  Callee (*callee)(const ElfFile *file, uint64_t end, bool or_jump);
  /* The number that the instruction at `address` makes the second argument, or 0. */
  uint32_t (*second_argument)(const ElfFile *file, uint64_t address);
  unsigned alignment;
} Cpu;

/* ---- x86-64 ---------------------------------------------------------------------------------- */

/* Each but the prefixes is followed by a displacement from the end of the instruction. */
#define CALL "\xe8"
#define JUMP "\xe9"
#define CALL_THROUGH_SLOT "\xff\x15"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define BOUND_PREFIX "\xf2"
#define SET_SECOND_ARGUMENT "\xbe" /* By the number itself. */
enum { DISPLACEMENT_BYTES = sizeof(int32_t) };

static bool has_code(const ElfFile *file, uint64_t address, const char *code) {
  const char *bytes = bytes_at(file, address, strlen(code));
  return bytes && memcmp(bytes, code, strlen(code)) == 0;
}

/* What the instruction that ends at `end` refers to, if it has that opcode; or else 0. */
static uint64_t operand_of(const ElfFile *file, const char *opcode, uint64_t end) {
  const char *bytes = bytes_at(file, end - DISPLACEMENT_BYTES, DISPLACEMENT_BYTES);
  if (!bytes || !has_code(file, end - DISPLACEMENT_BYTES - strlen(opcode), opcode)) return 0;
  int32_t displacement = 0;
  memcpy(&displacement, bytes, sizeof displacement);
  return end + (uint64_t)displacement;
}

/* The slot through which an entry of the PLT jumps, or 0. */
static uint64_t slot_of_stub(const ElfFile *file, uint64_t stub) {
  if (has_code(file, stub, END_BRANCH)) stub += strlen(END_BRANCH);
  if (has_code(file, stub, BOUND_PREFIX)) stub += strlen(BOUND_PREFIX);
  return operand_of(file, JUMP_THROUGH_SLOT, stub + strlen(JUMP_THROUGH_SLOT) + DISPLACEMENT_BYTES);
}

static Callee callee_on_x86(const ElfFile *file, uint64_t end, bool or_jump) {
  uint64_t target = operand_of(file, CALL, end);
  if (!target && or_jump) target = operand_of(file, JUMP, end);
  if (target) return (Callee){target, slot_of_stub(file, target)};
  uint64_t slot = operand_of(file, CALL_THROUGH_SLOT, end);
  return (Callee){.slot = !slot && or_jump ? operand_of(file, JUMP_THROUGH_SLOT, end) : slot};
}

static uint32_t second_argument_on_x86(const ElfFile *file, uint64_t address) {
  uint32_t number = 0;
  const char *code = bytes_at(file, address, 1 + sizeof number);
  if (code && *code == *SET_SECOND_ARGUMENT) memcpy(&number, code + 1, sizeof number);
  return number;
}

/* ---- aarch64 --------------------------------------------------------------------------------- */

// NOLINTBEGIN(readability-magic-numbers): they are the encodings.
enum { INSTRUCTION_BYTES = 4 };

static uint32_t instruction_at(const ElfFile *file, uint64_t address) {
  uint32_t word = 0;
  const char *bytes = bytes_at(file, address, sizeof word);
  if (bytes) memcpy(&word, bytes, sizeof word);
  return word;
}

static uint64_t sign_extended(uint64_t field, unsigned bits) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  return ((field & (2 * sign - 1)) ^ sign) - sign;
}

/* The slot that `adrp PAGE; ldr TARGET, [PAGE, #OFFSET]` at `address` loads, or 0. */
static uint64_t slot_loaded_at(const ElfFile *file, uint64_t address, uint32_t target) {
  uint32_t page = instruction_at(file, address);
  uint32_t load = instruction_at(file, address + INSTRUCTION_BYTES);
  if ((page & 0x9f000000) != 0x90000000 ||
      (load & 0xffc003ff) != (0xf9400000 | (page & 0x1f) << 5 | target))
    return 0;
  uint64_t pages = sign_extended((page >> 5) << 2 | (page >> 29 & 3), 21);
  return (((address >> 12) + pages) << 12) + (uint64_t)(load >> 10 & 0xfff) * sizeof(uint64_t);
}

static Callee callee_on_aarch64(const ElfFile *file, uint64_t end, bool or_jump) {
  uint64_t at = end - INSTRUCTION_BYTES;
  uint32_t call = instruction_at(file, at);
  if ((call & 0xfffffc1f) == 0xd63f0000) /* blr */
    return (Callee){.slot = slot_loaded_at(file, at - 2UL * INSTRUCTION_BYTES, call >> 5 & 0x1f)};
  if ((call & 0x7c000000) != 0x14000000 || !(call >> 31 || or_jump)) return (Callee){0}; /* b, bl */
  uint64_t target = at + sign_extended(call, 26) * INSTRUCTION_BYTES;
  bool has_pad = instruction_at(file, target) == 0xd503245f; /* bti c */
  return (Callee){target, slot_loaded_at(file, target + (has_pad ? INSTRUCTION_BYTES : 0), 17)};
}

static uint32_t second_argument_on_aarch64(const ElfFile *file, uint64_t address) {
  uint32_t word = instruction_at(file, address);
  return (word & 0x7fe0001f) == 0x52800001 ? word >> 5 & 0xffff : 0; /* mov w1 or x1 */
}
// NOLINTEND(readability-magic-numbers)

/* ---- Either ---------------------------------------------------------------------------------- */

static Cpu cpu_of(const ElfFile *file) {
  return elf64_getehdr(file->elf)->e_machine == EM_AARCH64
             ? (Cpu){callee_on_aarch64, second_argument_on_aarch64, INSTRUCTION_BYTES}
             : (Cpu){callee_on_x86, second_argument_on_x86, 1};
}

static const char *name_callee(ModuleSymbols *module, Callee callee) {
  const ElfFile *file = module->binary;
  uint64_t target = callee.function;
  if (callee.slot) {
    if (!module->imports) module->imports = symbol_table_imports(file);
    return g_hash_table_lookup(module->imports, GSIZE_TO_POINTER(callee.slot));
  }
  const IndexedRange *symbol = target ? module_symbols_symbol(module, target + 1) : NULL;
  return symbol && symbol->start == target ? symbol_raw_name(symbol) : NULL;
}

const char *module_symbols_callee(ModuleSymbols *module, uint64_t return_offset) {
  if (!module_symbols_file(module) || !module->binary) return NULL;
  const ElfFile *file = module->binary;
  return name_callee(module, cpu_of(file).callee(file, return_offset, false));
}

/* An epilogue may come between the size and the jump. */
static bool leads_to_sized_delete(ModuleSymbols *module, Cpu cpu, uint64_t at, uint64_t limit) {
  enum { FARTHEST_BYTES = 40 };
  for (uint64_t end = at + 2 * INSTRUCTION_BYTES; end <= MIN(at + FARTHEST_BYTES, limit);
       end += cpu.alignment) {
    const char *name = name_callee(module, cpu.callee(module->binary, end, true));
    if (name) return g_str_has_prefix(name, "_ZdlPvm");
    if (cpu.second_argument(module->binary, end - INSTRUCTION_BYTES)) break;
  }
  return false;
}

/* 0 if the function is known to be no deleting destructor. */
static uint64_t end_of_destructor(ModuleSymbols *module, uint64_t offset) {
  const IndexedRange *symbol = module_symbols_symbol(module, offset + 1);
  if (!symbol) return elf_file_function_end(module->binary, offset);
  return g_str_has_suffix(symbol_raw_name(symbol), "D0Ev") ? symbol->end : 0;
}

uint32_t module_symbols_deleted_bytes(ModuleSymbols *module, uint64_t offset, uint64_t most) {
  enum { LONGEST_DESTRUCTOR_BYTES = 16384 };
  if (!module_symbols_file(module) || !module->binary) return 0;
  Cpu cpu = cpu_of(module->binary);
  uint64_t end = end_of_destructor(module, offset);
  uint32_t largest = 0;
  if (end - offset > LONGEST_DESTRUCTOR_BYTES) return 0;
  for (uint64_t at = offset; at < end; at += cpu.alignment) {
    uint32_t size = cpu.second_argument(module->binary, at);
    if (size > largest && size <= most && leads_to_sized_delete(module, cpu, at, end))
      largest = size;
  }
  return largest;
}
