#include "common/python/reader.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), MOST_ENTRIES = 1 << 16 };

uint32_t python_number(const PythonReader *reader, uint64_t address, unsigned bytes) {
  uint64_t word = python_word(reader, address - address % WORD) >> address % WORD * 8;
  return (uint32_t)(word & ((UINT64_C(1) << bytes * 8) - 1));
}

bool python_is(const PythonReader *reader, uint64_t object, uint32_t flag) {
  uint64_t type = object ? python_word(reader, object + PYTHON_OBJECT_TYPE) : 0;
  return type && python_word(reader, type + PYTHON_TYPE_FLAGS) & flag;
}

static void add_character(Text *text, uint32_t character) {
  enum { ESCAPED_BYTES = 0xdc80 >> 7 };
  static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  if (character >> 7 == ESCAPED_BYTES) more = 0;
  char bytes[sizeof leads];
  for (unsigned i = more; i > 0; i--, character >>= 6) bytes[i] = (char)(0x80 | (character & 0x3f));
  bytes[0] = (char)(leads[more] | character);
  text_add_bytes(text, bytes, more + 1);
}

void python_add_text(const PythonReader *reader, uint64_t object, Text *text) {
  enum { WIDTH_SHIFT = 2, WIDTH_MASK = 7, COMPACT = 1 << 5, ASCII = 1 << 6 };
  if (!python_is(reader, object, PYTHON_TEXT)) return;
  const PythonLayout *layout = reader->layout;
  uint32_t state = python_number(reader, object + PYTHON_TEXT_STATE, 1);
  unsigned width = state >> WIDTH_SHIFT & WIDTH_MASK;
  if (width != 1 && width != 2 && width != 4) return;
  uint64_t at =
      object + (state & ASCII && state & COMPACT ? layout->text.ascii : layout->text.other);
  if (!(state & COMPACT)) at = python_word(reader, at);
  uint64_t left = python_word(reader, object + PYTHON_OBJECT_LENGTH);
  for (uint32_t character; left && !text->overflowed; left--, at += width) {
    if (!(character = python_number(reader, at, width))) break;
    add_character(text, character);
  }
}

/* Before 3.11, the width of an index follows from their number. */
static PythonEntries entries_of_old_keys(const PythonReader *reader, uint64_t keys) {
  uint64_t size = python_word(reader, keys + PYTHON_KEYS_SIZE);
  uint64_t width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
  return (PythonEntries){keys + PYTHON_OLD_KEYS_INDICES + size * width + WORD,
                         python_word(reader, keys + PYTHON_OLD_KEYS_COUNT), 3 * WORD};
}

/* An entry starts with a hash, unless all keys are strings. */
static PythonEntries entries_of_keys(const PythonReader *reader, uint64_t keys) {
  enum { LOG2_INDEX_BYTES = 9, COUNT = 24, INDICES = 32 };
  uint64_t index_bytes = UINT64_C(1) << python_number(reader, keys + LOG2_INDEX_BYTES, 1) % 64;
  uint64_t hash_bytes = python_number(reader, keys + PYTHON_KEYS_ONLY_TEXT, 1) ? 0 : WORD;
  return (PythonEntries){keys + INDICES + index_bytes + hash_bytes,
                         python_word(reader, keys + COUNT), hash_bytes + 2 * WORD};
}

PythonEntries python_entries(const PythonReader *reader, uint64_t dict) {
  if (!python_is(reader, dict, PYTHON_DICT) || python_word(reader, dict + PYTHON_DICT_VALUES))
    return (PythonEntries){0};
  uint64_t keys = python_word(reader, dict + PYTHON_DICT_KEYS);
  PythonEntries entries = python_has_light_frames(reader->layout)
                              ? entries_of_keys(reader, keys)
                              : entries_of_old_keys(reader, keys);
  if (entries.left > MOST_ENTRIES) entries.left = MOST_ENTRIES;
  return entries;
}

bool python_next_entry(const PythonReader *reader, PythonEntries *entries, PythonEntry *entry) {
  while (entries->left) {
    uint64_t at = entries->next;
    entries->next += entries->step;
    entries->left--;
    *entry = (PythonEntry){python_word(reader, at), python_word(reader, at + WORD), at + WORD};
    if (entry->key && entry->value) return true;
  }
  return false;
}

void python_add_module_name(const PythonReader *reader, uint64_t globals, Text *text) {
  PythonEntries entries = python_entries(reader, globals);
  PythonEntry first;
  if (!python_next_entry(reader, &entries, &first)) return;
  char name[2 * sizeof "__name__"];
  Text key = TEXT_IN(name);
  python_add_text(reader, first.key, &key);
  if (strcmp(name, "__name__") == 0) python_add_text(reader, first.value, text);
}
