/* CPython's tables from instructions to lines, which have had three forms. */
#ifndef HEAPLEDGER_CODE_PYTHON_LINES_H
#define HEAPLEDGER_CODE_PYTHON_LINES_H

#include "read/cursor.h"

typedef struct {
  unsigned minor; /* Of the interpreter's version. */
  uint32_t first_line;
  Cursor table;
} PythonLines;

/* The line of the instruction at that offset in bytes, or 0 if the compiler gave it none. */
uint32_t python_line_at(PythonLines lines, uint64_t offset);

#endif
