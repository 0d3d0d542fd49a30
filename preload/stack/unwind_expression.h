/* Evaluates the DWARF expressions of unwind information: those of signal frames, realigned stacks,
 * the PLT and hand-written code. */
#ifndef HEAPLEDGER_STACK_UNWIND_EXPRESSION_H
#define HEAPLEDGER_STACK_UNWIND_EXPRESSION_H

#include "arch.h"
#include "stack/dwarf_cursor.h"

/* Reads a word of the stack, or returns false. */
typedef bool UnwindRead(void *context, uintptr_t address, uintptr_t *value);

/* A frame's registers, and the memory that they lead to. */
typedef struct {
  const Registers *registers;
  UnwindRead *read;
  void *context;
} FrameView;

/* `pushed`, unless it is NULL, is on the expression's stack at the start. Returns false if a read
 * fails, or the expression is damaged, never ends or has an operation that is not known. */
bool unwind_expression_evaluate(DwarfCursor code, const FrameView *frame, const uintptr_t *pushed,
                                uintptr_t *result);

#endif
