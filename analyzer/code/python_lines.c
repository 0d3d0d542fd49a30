#include "code/python_lines.h"

static unsigned next_byte(Cursor *table) { return table->at < table->end ? *table->at++ : 0; }

/* 3.9: pairs of how far on the next line starts, and what to add to get it. */
static uint32_t line_by_starts(Cursor table, uint32_t line, uint64_t offset) {
  for (uint64_t start = 0; cursor_left(&table);) {
    start += next_byte(&table);
    if (start > offset) break;
    line += (uint32_t)(int8_t)next_byte(&table);
  }
  return line;
}

/* 3.10: pairs of the length of a range, and what to add to get its line. */
static uint32_t line_by_ranges(Cursor table, uint32_t line, uint64_t offset) {
  for (uint64_t end = 0; cursor_left(&table);) {
    end += next_byte(&table);
    int8_t change = (int8_t)next_byte(&table);
    if (change != INT8_MIN) line += (uint32_t)change;
    if (end > offset) return change == INT8_MIN ? 0 : line;
  }
  return 0;
}

/* Six bits a byte, low bits first. The lowest is the sign. */
static uint32_t signed_number(Cursor *table) {
  enum { DIGIT_BITS = 6, MORE = 1 << DIGIT_BITS };
  uint32_t number = 0;
  for (unsigned shift = 0, byte = MORE; byte & MORE && shift < 32; shift += DIGIT_BITS) {
    byte = next_byte(table);
    number |= (byte % MORE) << shift;
  }
  return number & 1 ? -(number >> 1) : number >> 1;
}

/* From 3.11: entries of varying length, which only their first byte's top bit tells apart. */
static uint32_t line_by_locations(Cursor table, uint32_t line, uint64_t offset) {
  enum { STARTS_ENTRY = 0x80, FORM_SHIFT = 3, FORMS = 16, MOST_UNITS = 8, UNIT_BYTES = 2 };
  enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LOCATION = 15 };
  for (uint64_t end = 0; cursor_left(&table);) {
    unsigned first = next_byte(&table), form = (first >> FORM_SHIFT) % FORMS;
    if (!(first & STARTS_ENTRY)) continue;
    if (form >= SAME_LINE && form != NO_LOCATION)
      line += form < NO_COLUMNS ? form - SAME_LINE : signed_number(&table);
    end += (uint64_t)(first % MOST_UNITS + 1) * UNIT_BYTES;
    if (end > offset) return form == NO_LOCATION ? 0 : line;
  }
  return 0;
}

uint32_t python_line_at(PythonLines lines, uint64_t offset) {
  if (lines.minor <= 9) return line_by_starts(lines.table, lines.first_line, offset);
  if (lines.minor == 10) return line_by_ranges(lines.table, lines.first_line, offset);
  return line_by_locations(lines.table, lines.first_line, offset);
}
