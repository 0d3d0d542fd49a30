#include "common/scan/python.h"

#include "common/format/pymalloc.h"
#include "common/python/reader.h"
#include "common/scan/output.h"

#include <string.h>

enum { NAME_BYTES = 256 };

static const PythonLandmarks *landmarks(const Scanner *scan) {
  return &scan->request->head->python;
}

/* Each object leads to one of a few types, and each other page would cost a system call. */
static uint64_t read_word(void *context, uint64_t address) {
  Peek *memory = context;
  KnownWord *known = &memory->scan->known_words[address / WORD_BYTES % KNOWN_WORDS];
  if (known->address != address) *known = (KnownWord){address, peek(memory, address)};
  return known->value;
}

static PythonReader reader_of(Peek *memory) {
  return (PythonReader){python_layout((unsigned)landmarks(memory->scan)->minor), read_word, memory};
}

void python_begin(Scanner *scan) {
  if (landmarks(scan)->minor) memset(scan->known_words, 0, sizeof scan->known_words);
}

bool python_page_is_arena(Peek *memory, uint64_t page) {
  uint64_t map = landmarks(memory->scan)->arenas, unit = arena_unit_number(page);
  if (!map) return false;
  uint64_t bits = read_word(memory, map + arena_region_number(page) * WORD_BYTES);
  return bits &&
         read_word(memory, bits + unit / ARENA_WORD_BITS * WORD_BYTES) >> unit % ARENA_WORD_BITS &
             1;
}

/* ---- Tracked objects ------------------------------------------------------------------------- */

/* The collector's two links come before the object itself. The last three are a list's. */
enum { NEXT, PREVIOUS, REFERENCES, TYPE, LENGTH, ITEMS, CAPACITY, HEAD_WORDS };
enum { HEAD_STEP = PYMALLOC_ALIGNMENT / WORD_BYTES, TAIL_WORDS = HEAD_WORDS - 1 };

static bool may_be_address(uint64_t word) {
  return word >= SCAN_PAGE_BYTES && !(word >> POINTER_ADDRESS_BITS);
}

/* From 3.14 the upper half of the count has flags. */
static bool may_be_head(const uint64_t *head) {
  return (uint32_t)head[REFERENCES] && !(uint16_t)(head[REFERENCES] >> 32) &&
         may_be_address(head[NEXT]) && may_be_address(head[PREVIOUS]) &&
         may_be_address(head[TYPE]) && head[TYPE] % WORD_BYTES == 0;
}

static TrackedObject candidate(uint64_t address, const uint64_t *head) {
  bool is_immortal = (int32_t)head[REFERENCES] < 0;
  bool has_spare =
      head[LENGTH] < head[CAPACITY] && head[CAPACITY] <= UINT32_MAX && may_be_address(head[ITEMS]);
  return (TrackedObject){address, head[TYPE], is_immortal ? 0 : (uint32_t)head[REFERENCES],
                         has_spare ? (uint32_t)(head[CAPACITY] - head[LENGTH]) : 0,
                         head[ITEMS] + head[LENGTH] * WORD_BYTES};
}

/* From 3.11 a code object ends with its instructions. Their caches point at what they last met,
 * such as a class's attribute, and do not hold it. */
static bool may_be_code(const Scanner *scan, const uint64_t *object) {
  enum { MOST_REFERENCES = 1 << 20, MOST_INSTRUCTIONS = 1 << 20 };
  return object[PYTHON_OBJECT_TYPE / WORD_BYTES] == landmarks(scan)->code_type &&
         (uint32_t)object[PYTHON_REFERENCES] - 1 < MOST_REFERENCES &&
         object[PYTHON_OBJECT_LENGTH / WORD_BYTES] < MOST_INSTRUCTIONS &&
         python_has_light_frames(python_layout((unsigned)landmarks(scan)->minor));
}

static TrackedObject code_candidate(const Scanner *scan, uint64_t address, const uint64_t *object) {
  enum { INSTRUCTIONS_PER_WORD = 4 };
  const PythonLayout *layout = python_layout((unsigned)landmarks(scan)->minor);
  uint64_t count = object[PYTHON_OBJECT_LENGTH / WORD_BYTES];
  uint64_t words = (count + INSTRUCTIONS_PER_WORD - 1) / INSTRUCTIONS_PER_WORD; /* As its block. */
  return (TrackedObject){address, landmarks(scan)->code_type, 0, (uint32_t)words,
                         address + layout->code.basic_size};
}

static TrackedObject *add_candidates(const Scanner *scan, TrackedObject *end, uint64_t address,
                                     const uint64_t *words, size_t count) {
  for (size_t i = 0; i < count; i += HEAD_STEP)
    if (may_be_code(scan, words + i))
      *end++ = code_candidate(scan, address + i * WORD_BYTES, words + i);
    else if (may_be_head(words + i))
      *end++ = candidate(address + i * WORD_BYTES, words + i);
  return end;
}

/* The last few may end in the next piece. */
static TrackedObject *find_candidates(Peek *memory, uint64_t address, const uint64_t *words,
                                      size_t count) {
  Scanner *scan = memory->scan;
  TrackedObject *end = add_candidates(scan, scan->tracked, address, words, count - TAIL_WORDS);
  address += (count - TAIL_WORDS) * WORD_BYTES;
  uint64_t tail[2 * TAIL_WORDS];
  memcpy(tail, words + count - TAIL_WORDS, TAIL_WORDS * sizeof *tail);
  bool has_start = false; /* Either kind of object has an address in its second word. */
  for (size_t i = 0; i < TAIL_WORDS; i += HEAD_STEP) has_start |= may_be_address(tail[i + 1]);
  if (!has_start) return end;
  for (size_t i = TAIL_WORDS; i < COUNT_OF(tail); i++)
    tail[i] = peek(memory, address + i * WORD_BYTES);
  return add_candidates(scan, end, address, tail, TAIL_WORDS);
}

static bool is_collected_type(const PythonReader *reader, uint64_t type) {
  return python_is(reader, type, PYTHON_TYPE) &&
         python_word(reader, type + PYTHON_TYPE_FLAGS) & PYTHON_COLLECTED;
}

static bool is_list_type(const PythonReader *reader, uint64_t type) {
  return is_collected_type(reader, type) &&
         python_word(reader, type + PYTHON_TYPE_FLAGS) & PYTHON_LIST;
}

static void emit_spare_slots(Scanner *scan, const PythonReader *reader, uint64_t address,
                             const TrackedObject *end) {
  uint8_t *out = scan->encoded;
  uint64_t last = address;
  for (const TrackedObject *object = scan->tracked; object < end; object++) {
    if (!object->spare_slots ||
        (object->type != landmarks(scan)->code_type && !is_list_type(reader, object->type)))
      continue;
    out = put_varint(out, (object->head - last) / PYMALLOC_ALIGNMENT);
    out = put_varint(put_varint(out, object->first_spare / WORD_BYTES), object->spare_slots);
    last = object->head;
  }
  if (out != scan->encoded)
    scan_emit(scan, SCAN_RECORD_PYTHON_SPARE,
              FIELDS(NUMBER(address), BYTES(scan->encoded, (uint64_t)(out - scan->encoded))));
}

void python_emit_tracked(Scanner *scan, uint64_t address, const uint64_t *words, size_t bytes) {
  Peek memory = {.scan = scan};
  PythonReader reader = reader_of(&memory);
  if (!reader.layout) return;
  const TrackedObject *end = find_candidates(&memory, address, words, bytes / WORD_BYTES);
  uint8_t *out = scan->encoded;
  uint64_t last = address;
  for (const TrackedObject *object = scan->tracked; object < end; object++) {
    if (!is_collected_type(&reader, object->type)) continue;
    out =
        put_varint(put_varint(out, (object->head - last) / PYMALLOC_ALIGNMENT), object->references);
    last = object->head;
  }
  if (out != scan->encoded)
    scan_emit(scan, SCAN_RECORD_PYTHON_TRACKED,
              FIELDS(NUMBER(address), BYTES(scan->encoded, (uint64_t)(out - scan->encoded))));
  emit_spare_slots(scan, &reader, address, end);
}

/* ---- Globals --------------------------------------------------------------------------------- */

/* A program can make a global of any string, and only names belong in a recording. */
static bool is_name(const Text *text) {
  for (size_t i = 0; i < text->length; i++) {
    uint8_t letter = (uint8_t)text->start[i];
    if (letter < 0x80 && letter != '_' && letter != '.' && (uint8_t)((letter | 0x20) - 'a') >= 26 &&
        (uint8_t)(letter - '0') >= 10)
      return false;
  }
  return text->length && !text->overflowed;
}

static void emit_global(Scanner *scan, uint64_t address, const Text *module, const Text *name) {
  scan_emit(scan, SCAN_RECORD_PYTHON_GLOBAL,
            FIELDS(NUMBER(address), BYTES(module->start, module->length),
                   BYTES(name->start, name->length)));
}

/* Where a dictionary or a list points to its table, or 0. One from before the recording is no
 * block, so nothing else would lead from its global to what it holds. */
static uint64_t place_of_contents(const PythonReader *reader, uint64_t object) {
  if (python_is(reader, object, PYTHON_DICT)) return object + PYTHON_DICT_KEYS;
  return python_is(reader, object, PYTHON_LIST) ? object + PYTHON_LIST_ITEMS : 0;
}

static void emit_module(Scanner *scan, const PythonReader *reader, uint64_t globals) {
  char module[NAME_BYTES], name[NAME_BYTES];
  Text module_text = TEXT_IN(module);
  python_add_module_name(reader, globals, &module_text);
  if (!is_name(&module_text)) return;
  PythonEntries entries = python_entries(reader, globals);
  for (PythonEntry entry; python_next_entry(reader, &entries, &entry) && !scan_failed(scan);) {
    Text text = TEXT_IN(name);
    python_add_text(reader, entry.key, &text);
    if (!is_name(&text)) continue;
    emit_global(scan, entry.value_at, &module_text, &text);
    uint64_t contents = scan_lists_chunks(scan) ? place_of_contents(reader, entry.value) : 0;
    if (contents) emit_global(scan, contents, &module_text, &text);
  }
}

void python_emit_globals(Scanner *scan) {
  Peek memory = {.scan = scan};
  PythonReader reader = reader_of(&memory);
  if (!reader.layout) return;
  PythonEntries modules = python_entries(&reader, landmarks(scan)->modules);
  for (PythonEntry entry; python_next_entry(&reader, &modules, &entry);)
    emit_module(scan, &reader, python_word(&reader, entry.value + PYTHON_MODULE_DICT));
}
