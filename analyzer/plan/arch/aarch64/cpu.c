/* Every instruction is one word, so a patch is one branch and displaces one instruction. Capstone
 * says whether that is one that it knows. The few that name an address relative to their own are
 * told by their fixed bits, since their fields have to be written anew anyway. */
#include "plan/instructions.h"

#include <string.h>

// NOLINTBEGIN(readability-magic-numbers): they are the encodings.
enum { WORD = 4, ADRP_SHIFT = 12, REGISTER_MASK = 0x1f, ZERO_REGISTER = 31 };

typedef struct {
  uint32_t mask, bits;
  unsigned first, width; /* Of the field that holds a distance in words. */
} Form;

static const Form jump = {0xfc000000, 0x14000000, 0, 26};
static const Form call = {0xfc000000, 0x94000000, 0, 26};
static const Form on_condition = {0xff000000, 0x54000000, 5, 19}; /* b.cond */
static const Form on_zero = {0x7e000000, 0x34000000, 5, 19};      /* cbz, cbnz */
static const Form on_bit = {0x7e000000, 0x36000000, 5, 14};       /* tbz, tbnz */
static const Form on_comparison = {0x7e000000, 0x74000000, 5, 9}; /* cbgt and its like */
static const Form literal = {0x3b000000, 0x18000000, 5, 19};      /* ldr, ldrsw, prfm */
static const Form adr = {0x9f000000, 0x10000000, 5, 19};
static const Form adrp = {0x9f000000, 0x90000000, 5, 19};
static const Form add = {.mask = 0xffc00000, .bits = 0x91000000};
static const Form load_or_store = {.mask = 0x3f000000, .bits = 0x39000000}; /* With an offset. */
static const Form call_by_register = {.mask = 0xfe7f0000, .bits = 0xd63f0000};
static const Form exception = {.mask = 0xff000000, .bits = 0xd4000000};
static const Form landing_pad = {.mask = 0xffffff3f, .bits = 0xd503241f}; /* bti */
static const Form signing = {.mask = 0xffffffbf, .bits = 0xd503233f};     /* paciasp, pacibsp */
/* pacm, paciasppc and pacibsppc put their own address into the signature. */
static const Form before_signing_with_pc = {.mask = 0xffffffff, .bits = 0xd50324ff};
static const Form signing_with_pc = {.mask = 0xfffffbff, .bits = 0xdac1a3fe};

#define BTI_C 0xd503245fU
#define BR_X16 0xd61f0200U
#define LDR_X16 0x58000010U
#define AUTHENTICATES 0x80U /* Makes autiasp of paciasp, and autibsp of pacibsp. */
#define IS_VECTOR (1U << 26)

Decoder *decoder_new(void) { return decoder_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN); }

static uint32_t first_word(Loaded code) {
  uint32_t word = 0;
  if (code.size >= WORD) memcpy(&word, code.bytes, WORD);
  return word;
}

static bool is(const Form *form, uint32_t word) { return (word & form->mask) == form->bits; }

static uint32_t field_mask(const Form *form) { return ((1U << form->width) - 1) << form->first; }

static int64_t distance_in(const Form *form, uint32_t word) {
  int64_t sign = INT64_C(1) << (form->width - 1);
  return ((((word & field_mask(form)) >> form->first) ^ sign) - sign) * WORD;
}

static uint64_t target_of(const Form *form, Loaded code) {
  return code.address + (uint64_t)distance_in(form, first_word(code));
}

static const Form *branch_form(uint32_t word) {
  static const Form *const forms[] = {&jump,    &call,   &on_condition,
                                      &on_zero, &on_bit, &on_comparison};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    if (is(forms[i], word)) return forms[i];
  return NULL;
}

void cpu_guess_branches(Loaded code, Extent targets, void (*visit)(Branch, void *), void *context) {
  for (code = skip(code, MIN(code.size, -code.address % WORD)); code.size >= WORD;
       code = skip(code, WORD)) {
    const Form *form = branch_form(first_word(code));
    if (form && target_of(form, code) - targets.start < targets.bytes)
      visit((Branch){code.address, target_of(form, code), form == &call}, context);
  }
}

static void add_branch(Branch branch, void *branches) { g_array_append_val(branches, branch); }

void cpu_decode_branches(Decoder *decoder, Loaded code, GArray *branches) {
  (void)decoder;
  cpu_guess_branches(code, (Extent){0, UINT64_MAX}, add_branch, branches);
}

/* What an adr or an adrp loads. */
static uint64_t address_of(Loaded code) {
  uint32_t word = first_word(code);
  uint64_t distance = (uint64_t)distance_in(&adr, word) + (word >> 29 & 3);
  return is(&adr, word) ? code.address + distance
                        : ((code.address >> ADRP_SHIFT) + distance) << ADRP_SHIFT;
}

/* An address is a page from adrp, and an offset in a later instruction. Registers are followed in
 * the order of the code. gcc adds further offsets to one anchor for all of a file's variables. */
void cpu_find_references(Decoder *decoder, Loaded function, Extent targets, GArray *addresses) {
  (void)decoder;
  uint64_t values[REGISTER_MASK + 1] = {0};
  for (; function.size >= WORD; function = skip(function, WORD)) {
    uint32_t word = first_word(function);
    uint64_t base = values[word >> 5 & REGISTER_MASK];
    uint64_t offset = word >> 10 & 0xfff;
    uint64_t address = is(&adr, word) ? address_of(function) : 0;
    if (base && is(&add, word)) address = base + offset;
    if (base && is(&load_or_store, word)) address = base + (offset << (word >> 30));
    if (address && address - targets.start < targets.bytes) g_array_append_val(addresses, address);
    if (is(&adrp, word)) values[word & REGISTER_MASK] = address_of(function);
    if (is(&add, word) || is(&adr, word)) values[word & REGISTER_MASK] = address;
  }
}

uint64_t cpu_forwards_to(Decoder *decoder, Loaded function) {
  (void)decoder;
  Loaded code = skip(function, is(&landing_pad, first_word(function)) ? WORD : 0);
  return is(&jump, first_word(code)) ? target_of(&jump, code) : 0;
}

/* ---- Writing instructions ------------------------------------------------------------------- */

static void put(Writer *writer, uint32_t word) { put_bytes(writer, &word, WORD); }

static void put_with_distance(Writer *writer, const Form *form, uint32_t word, int64_t distance) {
  word =
      (word & ~field_mask(form)) | ((uint32_t)(distance / WORD) << form->first & field_mask(form));
  writer->failed |= distance_in(form, word) != distance;
  put(writer, word);
}

static void put_jump(Writer *writer, uint64_t target) {
  put_with_distance(writer, &jump, jump.bits, (int64_t)(target - writer->address));
}

/* A module's load bias is a whole number of these pages, whatever the size of the kernel's. */
static void put_address(Writer *writer, uint32_t into, uint64_t target) {
  int64_t pages = ((int64_t)target >> ADRP_SHIFT) - ((int64_t)writer->address >> ADRP_SHIFT);
  put_with_distance(writer, &adrp, adrp.bits | (uint32_t)(pages & 3) << 29 | into, pages & ~3);
  uint32_t rest = target % (1 << ADRP_SHIFT);
  if (rest) put(writer, add.bits | rest << 10 | into << 5 | into);
}

/* The register that is loaded holds the address first, so it has to be a general one. */
static void move_load(Writer *writer, Loaded code) {
  static const uint32_t loads[] = {0xb9400000, 0xf9400000, 0xb9800000}; /* ldr w, ldr x, ldrsw */
  uint32_t word = first_word(code);
  uint32_t into = word & REGISTER_MASK;
  uint32_t kind = word >> 30;
  writer->failed |= word & IS_VECTOR || kind >= G_N_ELEMENTS(loads);
  if (writer->failed) return;
  put_address(writer, into, target_of(&literal, code));
  put(writer, loads[kind] | into << 5 | into);
}

/* Leaves the cell, either for the next instruction or for where this one branches to. */
static void move(Writer *writer, Loaded code) {
  uint32_t word = first_word(code);
  const Form *branch = branch_form(word);
  bool is_address = is(&adr, word) || is(&adrp, word);
  writer->failed |= branch == &call || is(&call_by_register, word) || is(&exception, word) ||
                    is(&before_signing_with_pc, word) || is(&signing_with_pc, word) ||
                    ((is_address || is(&literal, word)) && (word & REGISTER_MASK) == ZERO_REGISTER);
  if (branch)
    put_with_distance(writer, branch, word, 2 * WORD); /* Over the jump below. */
  else if (is_address)
    put_address(writer, word & REGISTER_MASK, address_of(code));
  else if (is(&literal, word))
    move_load(writer, code);
  else
    put(writer, word);
  put_jump(writer, code.address + WORD);
  if (branch) put_jump(writer, target_of(branch, code));
}

/* An indirect call has to land on `bti`, or on an instruction that signs the return address. So
 * that stays. The way to the hook undoes a signature, and the original makes it again. */
const char *cpu_divert(Decoder *decoder, Loaded function, uint64_t cell, Diversion *diversion,
                       bool *fakes_calls) { // NOLINT(readability-non-const-parameter)
  (void)fakes_calls;
  uint32_t first = first_word(function);
  bool signs = is(&signing, first);
  Loaded code = skip(function, signs || is(&landing_pad, first) ? WORD : 0);
  if (code.size < WORD) return TOO_SHORT;

  Writer patch = writer_of_patch(diversion, code.address, WORD);
  Writer to_hook = writer_of_way_to_hook(diversion, cell);
  put_jump(&patch, to_hook.address);
  if (patch.failed) return OUT_OF_REACH;
  if (signs) put(&to_hook, first | AUTHENTICATES);
  /* Every caller lets a linker's veneer change x16. */
  put_with_distance(&to_hook, &literal, LDR_X16,
                    (int64_t)(cell + offsetof(Cell, hook) - to_hook.address));
  put(&to_hook, BR_X16);

  Writer original = writer_of_original(diversion, cell);
  put(&original, signs ? first : BTI_C);
  move(&original, code);
  /* Capstone 4 has never heard of `bti`, but takes it and its like for hints. */
  return original.failed || !decode(decoder, &code) ? IMMOVABLE : NULL;
}
// NOLINTEND(readability-magic-numbers)
