/* The names that other tools show for a call: aliases, and the function that it calls. */
#include "symbols/module.h"
#include "symbols/symbol_table.h"

#include <gelf.h>
#include <string.h>

/* x86-64. Each but the prefixes is followed by a displacement from the end of the instruction. */
#define CALL "\xe8"
#define CALL_THROUGH_SLOT "\xff\x15"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define BOUND_PREFIX "\xf2"
enum { DISPLACEMENT_BYTES = sizeof(int32_t) };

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

const char *module_symbols_callee(ModuleSymbols *module, uint64_t return_offset) {
  if (!module_symbols_file(module) || !module->binary) return NULL;
  const ElfFile *file = module->binary;
  uint64_t target = operand_of(file, CALL, return_offset);
  uint64_t slot =
      target ? slot_of_stub(file, target) : operand_of(file, CALL_THROUGH_SLOT, return_offset);
  if (slot) {
    if (!module->imports) module->imports = symbol_table_imports(file);
    return g_hash_table_lookup(module->imports, GSIZE_TO_POINTER(slot));
  }
  const Range *symbol = target ? module_symbols_symbol(module, target + 1) : NULL;
  return symbol && symbol->start == target ? symbol_raw_name(symbol) : NULL;
}
