/* Where each version of CPython keeps what is read of it, in a release build for a 64-bit CPU.
 * tests/python/witness.c checks a row against that version's headers. */
#ifndef HEAPLEDGER_PYTHON_LAYOUT_H
#define HEAPLEDGER_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* The same in every version. */
enum {
  PYTHON_REFERENCES = 0,
  PYTHON_OBJECT_TYPE = 8,
  PYTHON_OBJECT_LENGTH = 16,
  PYTHON_TYPE_BASIC_SIZE = 32,
  PYTHON_TYPE_DESTRUCTOR = 48,
  PYTHON_TYPE_FLAGS = 168,
  PYTHON_TYPE_FREE = 320,
  PYTHON_BYTES_DATA = 32,
  PYTHON_TEXT_STATE = 32,
  PYTHON_LIST_ITEMS = 24,
  PYTHON_DICT_WATCHERS = 24, /* A bit for each in its first byte, from 3.12. */
  PYTHON_DICT_KEYS = 32,
  PYTHON_DICT_VALUES = 40,
  PYTHON_KEYS_SIZE = 8,       /* From 3.11 it is a byte, and a logarithm. */
  PYTHON_KEYS_ONLY_TEXT = 10, /* A byte, from 3.11. */
  PYTHON_OLD_KEYS_COUNT = 32, /* These two are of the versions before. */
  PYTHON_OLD_KEYS_INDICES = 40,
  PYTHON_MODULE_DICT = 16,
  PYTHON_DEBUG_FINALIZING = 32, /* In _Py_DebugOffsets, with which _PyRuntime starts from 3.13. */
};

/* A free list, from where its length is. Unless it is an array, `start` points to the first. */
typedef struct {
  int start;
  bool is_array;
} PythonList;

/* Offsets in bytes. One that a version lacks is 0. A "C frame" is what each native call of the
 * interpreter's loop keeps on the stack from 3.10 to 3.12. */
typedef struct {
  unsigned minor;
  unsigned finalizing; /* In _PyRuntime. */
  struct {
    unsigned frame, c_frame;
  } thread;
  struct {
    unsigned frame, previous; /* `frame` holds only if the thread has none. */
  } c_frame;
  struct {
    unsigned code, previous, instruction, globals, owner, is_entry;
  } frame;
  struct {
    unsigned basic_size, name, file, first_line, lines, first_traceable;
  } code;
  struct {
    unsigned ascii, other; /* Where the characters start. */
  } text;
  PythonList floats, keys; /* Only those that python/back_doors.h can tend, and needs to. */
} PythonLayout;

/* From 3.11 a frame is no object, and its instruction is an address within its code object. */
static inline bool python_has_light_frames(const PythonLayout *layout) {
  return layout->frame.owner;
}

/* That of CPython 3.`minor`, or NULL. */
const PythonLayout *python_layout(unsigned minor);

#endif
