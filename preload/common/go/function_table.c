#include "common/go/function_table.h"

#include <string.h>

#define MAGIC_OF_1_18 0xfffffff0U
#define MAGIC_OF_1_20 0xfffffff1U

typedef struct {
  uint32_t magic;
  uint8_t zeros[2], instruction_bytes, pointer_bytes;
  uint64_t function_count, file_count, unused;
  uint64_t names, units, files, programs, functions; /* Offsets from this header. */
} Header;

/* A function's entry in the index, and its description. All are u32. */
enum { ENTRY_START = 0, ENTRY_DESCRIPTION = 4, ENTRY_BYTES = 8 };
enum {
  FUNCTION_NAME = 4,
  FUNCTION_FILES = 20,
  FUNCTION_LINES = 24,
  FUNCTION_PROGRAMS = 28,
  FUNCTION_UNIT = 32
};

static const Header *header_of(const GoTable *table) { return (const void *)table->start; }

static uint32_t number_at(const GoTable *table, uint64_t offset) {
  uint32_t number = 0;
  if (offset <= table->bytes - sizeof number) memcpy(&number, table->start + offset, sizeof number);
  return number;
}

static const char *text_at(const GoTable *table, uint64_t offset) {
  bool ends = offset < table->bytes && memchr(table->start + offset, 0, table->bytes - offset);
  return ends ? (const char *)table->start + offset : "";
}

static uint32_t entry_field(const GoTable *table, uint64_t index, unsigned field) {
  return number_at(table, header_of(table)->functions + index * ENTRY_BYTES + field);
}

static uint32_t function_field(const GoTable *table, uint32_t index, unsigned field) {
  return number_at(table, header_of(table)->functions +
                              entry_field(table, index, ENTRY_DESCRIPTION) + field);
}

GoTable go_table_open(const void *start, uint64_t bytes, uint64_t text) {
  const Header *header = start;
  if (bytes < sizeof *header || (uintptr_t)start % _Alignof(Header) ||
      (header->magic != MAGIC_OF_1_18 && header->magic != MAGIC_OF_1_20) || header->zeros[0] ||
      header->zeros[1] || header->pointer_bytes != sizeof(uint64_t) || header->functions > bytes ||
      header->function_count >= (bytes - header->functions) / ENTRY_BYTES)
    return (GoTable){0};
  return (GoTable){start, bytes, text, (uint32_t)header->function_count};
}

/* One entry more than there are functions says where the last ends. */
static uint64_t start_of(const GoTable *table, uint64_t index) {
  return table->text + entry_field(table, index, ENTRY_START);
}

GoFunction go_table_function(const GoTable *table, uint32_t index) {
  if (index >= table->count) return (GoFunction){.name = ""};
  uint64_t name = header_of(table)->names + function_field(table, index, FUNCTION_NAME);
  return (GoFunction){text_at(table, name), start_of(table, index), start_of(table, index + 1)};
}

uint32_t go_table_find(const GoTable *table, uint64_t address) {
  if (!table->count || address < start_of(table, 0) || address >= start_of(table, table->count))
    return table->count;
  uint32_t first = 0;
  for (uint32_t count = table->count; count > 1; count -= count / 2)
    if (start_of(table, first + count / 2) <= address) first += count / 2;
  return first;
}

static uint32_t next_varint(const GoTable *table, uint64_t *offset) {
  uint32_t value = 0;
  for (unsigned shift = 0; shift < 32 && *offset < table->bytes; shift += 7) {
    uint8_t byte = table->start[(*offset)++];
    value |= (uint32_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

/* A program is pairs of a change to the value and the length of code that it then holds for.
 * Returns UINT32_MAX where it says nothing. */
static uint32_t run_program(const GoTable *table, uint32_t index, unsigned field,
                            uint64_t address) {
  uint32_t program = function_field(table, index, field);
  uint64_t offset = header_of(table)->programs + program;
  uint32_t value = UINT32_MAX;
  for (uint64_t end = start_of(table, index); program && end <= address;) {
    uint32_t zigzag = next_varint(table, &offset);
    value += (zigzag >> 1) ^ -(zigzag & 1);
    uint64_t bytes = (uint64_t)next_varint(table, &offset) * header_of(table)->instruction_bytes;
    if (!bytes || (!zigzag && end != start_of(table, index))) return UINT32_MAX;
    end += bytes;
  }
  return value;
}

static bool find_line(const GoTable *table, uint32_t index, uint64_t address, GoCall *call) {
  uint32_t file = run_program(table, index, FUNCTION_FILES, address);
  uint64_t slot = (uint64_t)function_field(table, index, FUNCTION_UNIT) + file;
  uint32_t name = number_at(table, header_of(table)->units + slot * sizeof name);
  call->file = text_at(table, header_of(table)->files + name);
  call->line = run_program(table, index, FUNCTION_LINES, address);
  return file != UINT32_MAX && call->line != UINT32_MAX && *call->file;
}

/* What Go 1.20 moved. A description ends with a count of extras, more programs, and those extras.
 */
typedef struct {
  unsigned extras_word, description_bytes;
  unsigned inlined_bytes, inlined_name, inlined_caller; /* In a function's tree of inlined calls. */
} Layout;

static Layout layout_of(const GoTable *table) {
  return header_of(table)->magic == MAGIC_OF_1_18 ? (Layout){38, 40, 20, 12, 16}
                                                  : (Layout){40, 44, 16, 4, 8};
}

unsigned go_module_extras_word(const GoTable *table) { return layout_of(table).extras_word; }

/* Where the innermost inlined call at `address` is among the extras, or UINT64_MAX if none is. */
static uint64_t find_inlined(const GoTable *table, uint32_t index, uint64_t address) {
  enum { PROGRAM_OF_INLINING = 2, EXTRA_OF_INLINING = 3, FIELD_BYTES = sizeof(uint32_t) };
  Layout layout = layout_of(table);
  uint32_t programs = function_field(table, index, FUNCTION_PROGRAMS);
  if (programs <= PROGRAM_OF_INLINING) return UINT64_MAX;
  uint32_t call = run_program(
      table, index, layout.description_bytes + PROGRAM_OF_INLINING * FIELD_BYTES, address);
  uint32_t tree = function_field(
      table, index, layout.description_bytes + (programs + EXTRA_OF_INLINING) * FIELD_BYTES);
  return call == UINT32_MAX ? UINT64_MAX : tree + (uint64_t)call * layout.inlined_bytes;
}

size_t go_table_calls(const GoTable *table, const GoTable *extras, uint64_t address, GoCall *calls,
                      size_t capacity) {
  uint32_t index = go_table_find(table, address);
  GoFunction outermost = go_table_function(table, index);
  for (size_t count = 0;
       count < capacity && address >= outermost.start && address < outermost.end;) {
    GoCall *call = &calls[count++];
    uint64_t inlined = find_inlined(table, index, address);
    call->function = outermost.name;
    if (!find_line(table, index, address, call)) break;
    if (inlined == UINT64_MAX) return count;
    Layout layout = layout_of(table);
    if (inlined + layout.inlined_bytes > extras->bytes) break;
    call->function =
        text_at(table, header_of(table)->names + number_at(extras, inlined + layout.inlined_name));
    address = outermost.start + number_at(extras, inlined + layout.inlined_caller);
  }
  return 0;
}
