/* The names that other tools show for a call: aliases, and the function that it calls. */
#include "symbols/module.h"
#include "symbols/symbol_table.h"

#include <gelf.h>
#include <string.h>

void module_symbols_aliases(ModuleSymbols *module, uint64_t return_offset, GPtrArray *names) {
  const Range *symbol = module_symbols_symbol(module, return_offset);
  if (symbol) symbol_table_aliases(module->functions, symbol, names);
}

/* NULL unless the file has all of them. */
static const char *bytes_at(const ElfFile *file, uint64_t address, size_t bytes) {
  size_t size = 0;
  const char *image = elf_rawfile(file->elf, &size);
  GElf_Phdr segment;
  for (int i = 0; image && gelf_getphdr(file->elf, i, &segment); i++) {
    uint64_t within = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_offset <= size &&
        segment.p_filesz <= size - segment.p_offset && within < segment.p_filesz &&
        bytes <= segment.p_filesz - within)
      return image + segment.p_offset + within;
  }
  return NULL;
}

/* What a call goes to: a function, or else whatever is in a slot. Either may be 0. */
typedef struct {
  uint64_t function, slot;
} Callee;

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

static Callee callee_on_x86(const ElfFile *file, uint64_t end) {
  uint64_t target = operand_of(file, CALL, end);
  return (Callee){target,
                  target ? slot_of_stub(file, target) : operand_of(file, CALL_THROUGH_SLOT, end)};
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

static Callee callee_on_aarch64(const ElfFile *file, uint64_t end) {
  uint64_t at = end - INSTRUCTION_BYTES;
  uint32_t call = instruction_at(file, at);
  if ((call & 0xfffffc1f) == 0xd63f0000) /* blr */
    return (Callee){.slot = slot_loaded_at(file, at - 2UL * INSTRUCTION_BYTES, call >> 5 & 0x1f)};
  if ((call & 0xfc000000) != 0x94000000) return (Callee){0}; /* No bl */
  uint64_t target = at + sign_extended(call, 26) * INSTRUCTION_BYTES;
  bool has_pad = instruction_at(file, target) == 0xd503245f; /* bti c */
  return (Callee){target, slot_loaded_at(file, target + (has_pad ? INSTRUCTION_BYTES : 0), 17)};
}
// NOLINTEND(readability-magic-numbers)

/* ---- Either ---------------------------------------------------------------------------------- */

static bool is_aarch64(const ElfFile *file) {
  GElf_Ehdr header;
  return gelf_getehdr(file->elf, &header) && header.e_machine == EM_AARCH64;
}

static const char *name_callee(ModuleSymbols *module, Callee callee) {
  const ElfFile *file = module->binary;
  uint64_t target = callee.function;
  if (callee.slot) {
    if (!module->imports) module->imports = symbol_table_imports(file);
    return g_hash_table_lookup(module->imports, GSIZE_TO_POINTER(callee.slot));
  }
  const Range *symbol = target ? module_symbols_symbol(module, target + 1) : NULL;
  return symbol && symbol->start == target ? symbol_raw_name(symbol) : NULL;
}

const char *module_symbols_callee(ModuleSymbols *module, uint64_t return_offset) {
  if (!module_symbols_file(module) || !module->binary) return NULL;
  const ElfFile *file = module->binary;
  return name_callee(module,
                     (is_aarch64(file) ? callee_on_aarch64 : callee_on_x86)(file, return_offset));
}

/* An epilogue may come between the size and the jump. */
static bool leads_to_sized_delete(ModuleSymbols *module, uint64_t at, uint64_t limit) {
  enum { FARTHEST_BYTES = 32 };
  const ElfFile *file = module->binary;
  for (uint64_t end = at + 1 + DISPLACEMENT_BYTES; end <= MIN(at + FARTHEST_BYTES, limit); end++) {
    uint64_t target = operand_of(file, CALL, end) ?: operand_of(file, JUMP, end);
    const char *name =
        target ? name_callee(module, (Callee){target, slot_of_stub(file, target)}) : NULL;
    if (name) return g_str_has_prefix(name, "_ZdlPvm");
  }
  return false;
}

uint32_t module_symbols_deleted_bytes(ModuleSymbols *module, uint64_t offset, uint64_t most) {
  const Range *symbol = module_symbols_symbol(module, offset + 1);
  if (!symbol || !g_str_has_suffix(symbol_raw_name(symbol), "D0Ev") ||
      !module_symbols_file(module) || !module->binary || is_aarch64(module->binary))
    return 0;
  uint32_t largest = 0, size = 0;
  for (uint64_t at = symbol->start; at < symbol->end; at++) {
    const char *code = bytes_at(module->binary, at, 1 + sizeof size);
    if (!code) break;
    if (*code != *SET_SECOND_ARGUMENT) continue;
    memcpy(&size, code + 1, sizeof size);
    if (size > largest && size <= most &&
        leads_to_sized_delete(module, at + 1 + sizeof size, symbol->end))
      largest = size;
  }
  return largest;
}
