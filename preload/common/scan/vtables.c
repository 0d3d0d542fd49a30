/* The layout is that of the Itanium C++ ABI. An object points at its first virtual function. Before
 * that lie the distance to the whole object's start, and the type_info. The tables for its other
 * base classes follow, with the same two words before each. */
#include "common/scan/vtables.h"

#include "common/os/arithmetic.h"
#include "common/scan/atlas.h"
#include "common/scan/blurring.h"
#include "common/scan/memory.h"
#include "common/scan/output.h"
#include "common/scan/peek.h"

#include <string.h>

enum {
  FILTER_GRANULE_BYTES = 4096,
  FILTER_BITS = 1 << 16,
  SEEN_BITS = 15,
  MOST_PROBES = 1 << (SEEN_BITS - 1), /* Each is a system call, while the program waits. */
  GROUP_WORDS_READ = 256,
  MOST_NAME_BYTES = 2048,
  MOST_BASE_OFFSET = 1 << 20,
};

typedef struct {
  uint64_t address;
  uint32_t number; /* From 1, or 0 if no vtable is there. */
} Seen;

typedef struct {
  int64_t offset_to_top;
  uint64_t type_info;
  uint64_t words[GROUP_WORDS_READ];
} Vtable;

struct Vtables {
  uint32_t probes, count;
  uint64_t filter[FILTER_BITS / BITS_PER_WORD]; /* Set for each granule that could hold one. */
  Vtable table;
  char name[MOST_NAME_BYTES];
  uint8_t bases[GROUP_WORDS_READ * WORD_BYTES];
  Seen seen[1 << SEEN_BITS];
};

static bool is_constant(const Mapping *mapping) {
  uint32_t relevant = MAPPING_FILE | MAPPING_READABLE | MAPPING_WRITABLE | MAPPING_SHARED |
                      MAPPING_DEVICE | MAPPING_KEYED;
  return mapping && (mapping->flags & relevant) == (MAPPING_FILE | MAPPING_READABLE);
}

/* The loader has written to a vtable, unless its program is not PIE. */
static bool could_hold_vtables(const Mapping *mapping) {
  return is_constant(mapping) && (mapping->written || mapping->start < PLAIN_NUMBER_LIMIT);
}

static inline uint64_t filter_bit(uint64_t address) {
  return address / FILTER_GRANULE_BYTES % FILTER_BITS;
}

void vtables_prepare(Scanner *scan) {
  Vtables *vtables = scan->vtables = sys_map_anonymous(sizeof *vtables);
  for (uint32_t i = 0; vtables && i < scan->mapping_count; i++) {
    const Mapping *mapping = &scan->mappings[i];
    if (!could_hold_vtables(mapping)) continue;
    uint64_t end = smaller(mapping->end, mapping->start + FILTER_BITS * FILTER_GRANULE_BYTES);
    for (uint64_t at = mapping->start; at < end; at += FILTER_GRANULE_BYTES)
      vtables->filter[filter_bit(at) / BITS_PER_WORD] |= UINT64_C(1)
                                                         << filter_bit(at) % BITS_PER_WORD;
  }
}

void vtables_release(Scanner *scan) {
  if (scan->vtables) sys(munmap, scan->vtables, sizeof *scan->vtables);
}

/* ---- One vtable ----------------------------------------------------------------------------- */

/* Returns how many of the bytes are constants of a file, and could be read. */
static size_t read_constants(Scanner *scan, void *to, uint64_t address, size_t bytes) {
  const Mapping *mapping = mapping_at(scan, address);
  if (!is_constant(mapping)) return 0;
  long got = memory_copy(scan, to, address, smaller(bytes, mapping->end - address));
  return got > 0 ? (size_t)got : 0;
}

static bool is_code(const Scanner *scan, uint64_t address) {
  const Mapping *mapping = mapping_at(scan, address);
  return mapping && mapping->flags & MAPPING_FILE && mapping->flags & MAPPING_EXECUTABLE;
}

static bool is_mangled(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= 'a' && letter <= 'z') || (letter && strchr("_.$*", letter));
}

/* Returns the length of the class's mangled name, or 0 if that is no type_info. */
static size_t read_name(Scanner *scan, uint64_t type_info) {
  struct {
    uint64_t vtable, name;
  } info;
  if (read_constants(scan, &info, type_info, sizeof info) != sizeof info ||
      !is_constant(mapping_at(scan, info.vtable)))
    return 0;
  char *name = scan->vtables->name;
  size_t bytes = read_constants(scan, name, info.name, MOST_NAME_BYTES), length = 0;
  while (length < bytes && is_mangled(name[length])) length++;
  return length < bytes && !name[length] ? length : 0;
}

/* Returns the bytes of `bases` that it fills. */
static size_t list_bases(const Scanner *scan, size_t count) {
  const Vtable *table = &scan->vtables->table;
  uint8_t *out = scan->vtables->bases;
  for (size_t i = 0; i + 1 < count; i++) {
    uint64_t word = table->words[i];
    bool is_offset = word + MOST_BASE_OFFSET < 2 * MOST_BASE_OFFSET;
    if (!is_offset && word != table->type_info && !is_code(scan, word)) break;
    if (!is_offset || table->words[i + 1] != table->type_info) continue;
    if (!word) break; /* With no type_info, that is the next class's. */
    if ((int64_t)word < 0) out = put_varint(out, -word);
  }
  return (size_t)(out - scan->vtables->bases);
}

/* Emits it and returns its number, or returns 0. */
static uint32_t probe(Scanner *scan, uint64_t address) {
  Vtables *vtables = scan->vtables;
  Vtable *table = &vtables->table;
  size_t lead = offsetof(Vtable, words);
  size_t bytes = read_constants(scan, table, address - lead, sizeof *table);
  if (bytes < lead + WORD_BYTES || table->offset_to_top || !is_code(scan, table->words[0]))
    return 0;
  size_t name_bytes = table->type_info ? read_name(scan, table->type_info) : 0;
  if (table->type_info && !name_bytes) return 0;
  size_t count = (bytes - lead) / WORD_BYTES, functions = 1;
  while (functions < smaller(count, MOST_VTABLE_FUNCTIONS) &&
         is_code(scan, table->words[functions]))
    functions++;
  size_t base_bytes = list_bases(scan, count);
  scan_emit(scan, SCAN_RECORD_VTABLE,
            FIELDS(NUMBER(address), BYTES(vtables->name, name_bytes),
                   BYTES(table->words, functions * WORD_BYTES), BYTES(vtables->bases, base_bytes)));
  return ++vtables->count;
}

static uint32_t look_up(Scanner *scan, uint64_t address) {
  Vtables *vtables = scan->vtables;
  size_t place = hashed_place(address, SEEN_BITS);
  while (vtables->seen[place].address && vtables->seen[place].address != address)
    place = (place + 1) % (1 << SEEN_BITS);
  Seen *seen = &vtables->seen[place];
  if (!seen->address && vtables->probes < MOST_PROBES &&
      could_hold_vtables(mapping_at(scan, address))) {
    vtables->probes++;
    *seen = (Seen){address, probe(scan, address)};
  }
  return seen->number;
}

/* ---- Objects -------------------------------------------------------------------------------- */

typedef struct {
  Scanner *scan;
  uint64_t start;
  const uint64_t *words; /* From there. */
  uint64_t last;         /* The latest object, or `start`. */
  uint8_t *out;
} Piece;

static inline void try_block(Piece *piece, uint64_t address) {
  uint64_t word = piece->words[(address - piece->start) / WORD_BYTES], bit = filter_bit(word);
  if (!(piece->scan->vtables->filter[bit / BITS_PER_WORD] >> bit % BITS_PER_WORD & 1) ||
      word % WORD_BYTES)
    return;
  uint32_t number = look_up(piece->scan, word);
  if (!number) return;
  piece->out = put_varint(put_varint(piece->out, (address - piece->last) / WORD_BYTES), number);
  piece->last = address;
}

static void try_chunks(Piece *piece, const Area *heap, AddressRange part) {
  uint64_t first = (part.start - heap->range.start) / GLIBC_ALIGNMENT;
  uint64_t end = (part.end - heap->range.start) / GLIBC_ALIGNMENT;
  for (uint64_t base = first - first % BITS_PER_WORD; base < end; base += BITS_PER_WORD)
    for (uint64_t bits = heap->starts[base / BITS_PER_WORD]; bits; bits &= bits - 1) {
      uint64_t bit = base + (uint64_t)__builtin_ctzll(bits);
      if (bit >= first && bit < end) try_block(piece, heap->range.start + bit * GLIBC_ALIGNMENT);
    }
}

/* Where blocks are not known, any aligned word may begin one. */
static void try_area(Piece *piece, const Area *area, AddressRange part) {
  if (area->kind == AREA_HEAP) try_chunks(piece, area, part);
  if (area->kind == AREA_BLOCK && part.start == area->range.start) try_block(piece, part.start);
  if (area->kind == AREA_UNKNOWN)
    for (uint64_t at = round_up(part.start, GLIBC_ALIGNMENT); at < part.end; at += GLIBC_ALIGNMENT)
      try_block(piece, at);
}

void objects_emit(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes) {
  if (!scan->vtables) return;
  Piece piece = {scan, address, words, address, scan->encoded};
  for (AddressRange part = {address, address}; (part.start = part.end) < address + bytes;) {
    Area area = atlas_area_at(scan, part.start);
    part.end = smaller(area.range.end, address + bytes);
    try_area(&piece, &area, part);
  }
  if (piece.out != scan->encoded)
    scan_emit(scan, SCAN_RECORD_OBJECTS,
              FIELDS(NUMBER(address), BYTES(scan->encoded, (uint64_t)(piece.out - scan->encoded))));
}
