/* Runs a function's call frame instructions (DWARF 5, section 6.4.2) up to one address. The result
 * says where the caller's registers are while the function stands there. */
#ifndef HEAPLEDGER_STACK_UNWIND_ROW_H
#define HEAPLEDGER_STACK_UNWIND_ROW_H

#include "stack/unwind_table.h"

/* The frame's address (CFA) is what SP was before the call. */
typedef enum {
  PLACE_UNCHANGED = 0,
  PLACE_LOST,
  PLACE_REGISTER,      /* The value of `base`, plus `operand`. */
  PLACE_AT_OFFSET,     /* Saved at the frame's address plus `operand`. */
  PLACE_IS_OFFSET,     /* That sum itself. */
  PLACE_AT_EXPRESSION, /* Saved at the result of an expression. */
  PLACE_IS_EXPRESSION,
} PlaceKind;

/* Small, since rows live on stacks that may be. */
typedef struct {
  uint8_t kind, base;
  int32_t operand;
} Place;

typedef struct {
  Place frame_address;
  Place registers[REGISTER_COUNT];
} UnwindRow;

/* Returns false if the instructions are damaged, or of a kind that is not known. */
bool unwind_row_at(const UnwindEntry *entry, uintptr_t ip, UnwindRow *row);

/* The operations of a place that has an expression. */
DwarfCursor unwind_row_expression(const UnwindEntry *entry, Place place);

#endif
