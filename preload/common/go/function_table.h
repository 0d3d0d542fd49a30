/* The table of functions (.gopclntab) that every Go program keeps for its own tracebacks, stripped
 * or not. This is its layout from Go 1.18 on. Nothing in it is trusted. */
#ifndef HEAPLEDGER_GO_FUNCTION_TABLE_H
#define HEAPLEDGER_GO_FUNCTION_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Words of the runtime's `moduledata`, a global that points to the table and to the code. */
enum { GO_MODULE_TABLE, GO_MODULE_NAMES, GO_MODULE_TEXT = 22, GO_MODULE_WORDS = 41 };

typedef struct {
  const uint8_t *start;
  uint64_t bytes; /* May be read from `start` on. */
  uint64_t text;  /* The address that its offsets count from. */
  uint32_t count;
} GoTable;

typedef struct {
  const char *name; /* "" if the table is damaged. */
  uint64_t start, end;
} GoFunction;

/* Whether two neighbouring words could be the first of a `moduledata`. */
static inline bool go_module_may_start(uint64_t table, uint64_t names) {
  enum { LARGEST_HEADER_BYTES = 128 };
  return table % sizeof table == 0 && names > table && names - table <= LARGEST_HEADER_BYTES;
}

/* Has no functions unless such a table is at `start`. */
GoTable go_table_open(const void *start, uint64_t bytes, uint64_t text);

/* They are in order of address. */
GoFunction go_table_function(const GoTable *table, uint32_t index);
/* The index of the function that holds `address`, or the table's count. */
uint32_t go_table_find(const GoTable *table, uint64_t address);

/* The word of the `moduledata` that points to what functions keep outside the table. */
unsigned go_module_extras_word(const GoTable *table);

typedef struct {
  const char *function, *file;
  uint32_t line;
} GoCall;

/* Writes the calls at `address`, innermost first, and returns how many. They are none unless all
 * are known. `extras` has only a start and bytes. */
size_t go_table_calls(const GoTable *table, const GoTable *extras, uint64_t address, GoCall *calls,
                      size_t capacity);

#endif
