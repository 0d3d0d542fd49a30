#include "stack/unwind_table.h"

#include <string.h>

/* A signal frame; aarch64's second key, and its tagged stack. */
#define LETTERS_WITHOUT_DATA "SBG"

enum { INDEX_VERSION = 1, LENGTH_BYTES = 4 };

/* The only layout that linkers write. */
typedef struct {
  uint8_t version, frames_encoding, count_encoding, entry_encoding;
  int32_t frames;
  uint32_t count;
  struct {
    int32_t start, information;
  } entries[];
} Index;

static bool is_searchable(Span module, const Index *index) {
  if (!index || index->version != INDEX_VERSION) return false;
  int frames_format = index->frames_encoding & POINTER_FORMAT_MASK;
  return (frames_format == POINTER_UDATA4 || frames_format == POINTER_SDATA4) &&
         index->count_encoding == POINTER_UDATA4 &&
         index->entry_encoding == (POINTER_FROM_INDEX | POINTER_SDATA4) && index->count > 0 &&
         span_has(module, (uintptr_t)&index->entries[index->count] - 1);
}

/* The address of the only entry that can cover `ip`. */
static uintptr_t search(const Index *index, uintptr_t ip) {
  intptr_t offset = (intptr_t)(ip - (uintptr_t)index);
  uint32_t first = 0;
  for (uint32_t count = index->count; count > 1; count -= count / 2)
    if (index->entries[first + count / 2].start <= offset) first += count / 2;
  return (uintptr_t)index + (uintptr_t)(intptr_t)index->entries[first].information;
}

/* What follows the length of the entry at `address`. */
static DwarfCursor open_entry(Span module, uintptr_t address) {
  DwarfCursor rest = {(const uint8_t *)address, (const uint8_t *)(module.start + module.bytes),
                      !span_has(module, address)};
  return dwarf_part(&rest, dwarf_unsigned(&rest, LENGTH_BYTES));
}

/* Each letter has its data. Only the encoding of pointers matters here; the rest is for exceptions.
 */
static bool read_augmentation(const uint8_t *letters, DwarfCursor data, UnwindEntry *entry) {
  for (; *letters; letters++) {
    if (*letters == 'R') {
      entry->pointer_encoding = dwarf_byte(&data);
      break;
    }
    if (*letters == 'P')
      dwarf_pointer(&data, dwarf_byte(&data) & POINTER_FORMAT_MASK);
    else if (*letters == 'L')
      dwarf_byte(&data);
    else if (!strchr(LETTERS_WITHOUT_DATA, *letters))
      return false;
  }
  return !data.failed;
}

static bool read_shared(DwarfCursor cursor, UnwindEntry *entry) {
  bool is_shared = dwarf_unsigned(&cursor, LENGTH_BYTES) == 0;
  uint64_t version = dwarf_byte(&cursor);
  const uint8_t *letters = cursor.at;
  while (dwarf_byte(&cursor)) continue;
  entry->code_unit = dwarf_uleb(&cursor);
  entry->data_unit = dwarf_sleb(&cursor);
  entry->return_register = version == 1 ? dwarf_byte(&cursor) : dwarf_uleb(&cursor);
  if (cursor.failed || !is_shared || (version != 1 && version != 3)) return false;

  entry->has_augmentation = *letters == 'z';
  entry->is_signal_frame = strchr((const char *)letters, 'S') != NULL;
  bool understood = entry->has_augmentation
                        ? read_augmentation(letters + 1, dwarf_block(&cursor), entry)
                        : !*letters;
  entry->shared_instructions = cursor;
  return understood;
}

bool unwind_table_find(const LoadedModule *module, uintptr_t ip, UnwindEntry *entry) {
  *entry = (UnwindEntry){0};
  if (!is_searchable(module->span, module->unwind_index)) return false;
  DwarfCursor cursor = open_entry(module->span, search(module->unwind_index, ip));
  uintptr_t shared = (uintptr_t)cursor.at;
  shared -= dwarf_unsigned(&cursor, LENGTH_BYTES);
  if (cursor.failed || !read_shared(open_entry(module->span, shared), entry)) return false;

  entry->start = dwarf_pointer(&cursor, entry->pointer_encoding);
  uintptr_t bytes = dwarf_pointer(&cursor, entry->pointer_encoding & POINTER_FORMAT_MASK);
  if (entry->has_augmentation) dwarf_block(&cursor);
  entry->instructions = cursor;
  return !cursor.failed && span_has((Span){entry->start, bytes}, ip);
}
