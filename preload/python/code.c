#include "python/code.h"

#include "common/os/sys.h"
#include "common/python/reader.h"
#include "python/guard.h"
#include "stack/rules.h"
#include "stream/put.h"

#include <string.h>

enum { CACHE_BYTES = sizeof *code_cache << CODE_SET_BITS, NAME_BYTES = 512 };

CachedCode (*code_cache)[CODE_WAYS];

static Destructor *real_destructor;

/* ---- The cache ------------------------------------------------------------------------------- */

static void destroy_code(void *object) {
  CachedCode *set = code_set((uintptr_t)object);
  for (int way = 0; way < CODE_WAYS; way++)
    if ((set[way].hash ^ set[way].check) == (uintptr_t)object) set[way].check = set[way].hash = 0;
  python.epoch++;
  real_destructor(object);
}

void code_forget_all(void) {
  sys_zero_pages(code_cache, CACHE_BYTES);
  python.epoch++;
}

bool code_watch(void) {
  if (!code_cache && !(code_cache = sys_map_anonymous(CACHE_BYTES))) return false;
  code_forget_all();
  destructor_wrap(python.code_type, destroy_code, &real_destructor);
  return true;
}

void code_unwatch(void) { destructor_unwrap(python.code_type, destroy_code, real_destructor); }

/* ---- Reading --------------------------------------------------------------------------------- */

static uint64_t read_word(void *unused, uint64_t address) {
  (void)unused;
  return guarded_word(address);
}

static PythonReader own_reader(void) { return (PythonReader){python.layout, read_word, NULL}; }

static Span lines_of(const PythonReader *reader, uintptr_t code) {
  uintptr_t bytes = guarded_word(code + reader->layout->code.lines);
  if (!python_is(reader, bytes, PYTHON_BYTES)) return (Span){0};
  Span lines = {bytes + PYTHON_BYTES_DATA, guarded_word(bytes + PYTHON_OBJECT_LENGTH)};
  return guard_allows_all(lines) ? lines : (Span){0};
}

static uint32_t first_line_of(const PythonReader *reader, uintptr_t code) {
  return python_number(reader, code + reader->layout->code.first_line, sizeof(uint32_t));
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t count) {
  hash = code_mix(hash, count);
  for (uint64_t word; count >= sizeof word; count -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = code_mix(hash, word);
  }
  while (count--) hash = code_mix(hash, (uint8_t)*bytes++);
  return hash;
}

/* The stack may be a small one, so only the start of a very long path counts. */
static uint64_t hash_text(const PythonReader *reader, uint64_t hash, uintptr_t field) {
  char bytes[NAME_BYTES];
  Text text = TEXT_IN(bytes);
  python_add_text(reader, guarded_word(field), &text);
  return hash_bytes(hash, bytes, text.length);
}

uint64_t code_hash_anew(uintptr_t code) {
  /* In 3.11 a frame that is being cleared is still current while its code is destroyed. */
  if (guarded_word(code + PYTHON_OBJECT_TYPE) != python.code_type || !guarded_word(code))
    return NOT_CODE;
  PythonReader reader = own_reader();
  Span lines = lines_of(&reader, code);
  uint64_t hash = code_mix(python.code_type, first_line_of(&reader, code));
  hash = hash_bytes(hash, (const char *)lines.start, lines.bytes);
  hash = hash_text(&reader, hash, code + reader.layout->code.name);
  hash = hash_text(&reader, hash, code + reader.layout->code.file) | 1;

  /* An entry is never moved, which could bring back one that has just been taken out. */
  static _Atomic unsigned turn;
  CachedCode *set = code_set(code);
  CachedCode *entry = !set[0].hash ? &set[0] : !set[1].hash ? &set[1] : &set[turn++ % CODE_WAYS];
  entry->hash = hash;
  entry->check = hash ^ code;
  return hash;
}

/* ---- Defining: these run under the lock of the rules ----------------------------------------- */

static bool define_lines(Span lines) {
  for (size_t some; lines.bytes; lines.start += some, lines.bytes -= some) {
    some = lines.bytes < MAX_TEXT_BYTES ? lines.bytes : MAX_TEXT_BYTES;
    if (!definitions_put(RECORD_PYTHON_LINES, FIELDS(BYTES((const void *)lines.start, some))))
      return false;
  }
  return true;
}

static bool define_code(const void *context) {
  static char name[NAME_BYTES], file[MAX_TEXT_BYTES], module[NAME_BYTES];
  const CodePlace *place = context;
  PythonReader reader = own_reader();
  Text texts[] = {TEXT_IN(name), TEXT_IN(file), TEXT_IN(module)};
  python_add_text(&reader, guarded_word(place->code + reader.layout->code.name), &texts[0]);
  python_add_text(&reader, guarded_word(place->code + reader.layout->code.file), &texts[1]);
  python_add_module_name(&reader, place->globals, &texts[2]);
  return define_lines(lines_of(&reader, place->code)) &&
         definitions_put(RECORD_PYTHON_CODE,
                         FIELDS(text_field(name), text_field(file),
                                NUMBER(first_line_of(&reader, place->code)), text_field(module)));
}

static bool define_frame(const void *fields) {
  return definitions_put(RECORD_PYTHON_FRAME, fields, 2);
}

uint32_t code_frame_number(const CodePlace *place) {
  uint32_t code = rules_number_frame(place->hash, define_code, place);
  if (code == FRAME_CUT || place->offset < 0) return code;
  const Field fields[] = {NUMBER(code), NUMBER(place->offset)};
  return rules_number_frame(code_mix(code_mix(place->hash, 0), (uint64_t)place->offset),
                            define_frame, fields);
}
