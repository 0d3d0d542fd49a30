#include "replay/python_names.h"

#include "code/packages.h"
#include "code/python_lines.h"

struct PythonNames {
  Code *code;
  GArray *frames;
  GHashTable *tables;  /* GByteArray: each code's table of lines, by the number of its frame. */
  GByteArray *pending; /* That of the next code. */
  unsigned minor;
  uint32_t traits;
};

static void free_table(void *table) { g_byte_array_unref(table); }

PythonNames *python_names_new(Code *code, GArray *frames) {
  PythonNames *names = g_new(PythonNames, 1);
  *names = (PythonNames){code, frames, g_hash_table_new_full(NULL, NULL, NULL, free_table),
                         .pending = g_byte_array_new()};
  return names;
}

void python_names_free(PythonNames *names) {
  g_hash_table_unref(names->tables);
  g_byte_array_unref(names->pending);
  g_free(names);
}

static void read_interpreter(PythonNames *names, Cursor *fields) {
  names->minor = (unsigned)field_number(fields);
  field_bytes(fields);                                 /* Its whole version. */
  if (names->traits) names->traits |= PYTHON_RESTARTS; /* It was unloaded, and is loaded again. */
  names->traits |= PYTHON_IS_READ | (field_number(fields) ? PYTHON_IS_PROGRAM : 0);
}

static void add_lines(PythonNames *names, Cursor *fields) {
  Cursor piece = field_bytes(fields);
  g_byte_array_append(names->pending, piece.at, (guint)cursor_left(&piece));
}

static void add_code(PythonNames *names, Cursor *fields) {
  g_autofree char *function = field_string(fields);
  g_autofree char *file = field_string(fields);
  FrameId id = code_intern_named_frame(
      names->code, FRAME_IS_PYTHON,
      (SourceFrame){function, file, .line = (uint32_t)field_number(fields)});
  g_autofree char *module = field_string(fields);
  packages_note(names->code, code_frame(names->code, id), module);
  g_hash_table_insert(names->tables, GUINT_TO_POINTER(names->frames->len), names->pending);
  names->pending = g_byte_array_new();
  g_array_append_val(names->frames, id);
}

static void add_frame(PythonNames *names, Cursor *fields) {
  uint64_t number = field_number(fields);
  const GByteArray *table = g_hash_table_lookup(names->tables, GSIZE_TO_POINTER(number));
  FrameId id = FRAME_UNKNOWN_CODE;
  if (table) {
    SourceFrame call =
        code_source(names->code, g_array_index(names->frames, FrameId, number))->frames[0];
    const uint8_t *bytes = table->data ?: (const uint8_t *)"";
    call.line =
        python_line_at((PythonLines){names->minor, call.line, cursor_over(bytes, table->len)},
                       field_number(fields));
    id = code_intern_named_frame(names->code, FRAME_IS_PYTHON, call);
  }
  g_array_append_val(names->frames, id);
}

bool python_names_read(PythonNames *names, Record *record) {
  switch (record->type) {
  case RECORD_PYTHON: read_interpreter(names, &record->payload); break;
  case RECORD_PYTHON_RESTART: names->traits |= PYTHON_RESTARTS; break;
  case RECORD_PYTHON_LINES: add_lines(names, &record->payload); break;
  case RECORD_PYTHON_CODE: add_code(names, &record->payload); break;
  case RECORD_PYTHON_FRAME: add_frame(names, &record->payload); break;
  default: return false;
  }
  return true;
}

uint32_t python_names_traits(const PythonNames *names) { return names->traits; }
