/* A row of an observer's own type for each stack that a process uses, found in two loads.
 *
 * Time and memory follow the stacks of each process, not those of all processes. One StackRows
 * serves a whole replay, and always shows the process that is being replayed. */
#ifndef HEAPLEDGER_REPLAY_STACK_ROWS_H
#define HEAPLEDGER_REPLAY_STACK_ROWS_H

#include "base/vector.h"
#include "read/stacks.h"

typedef struct {
  size_t row_bytes;
  Vector rows;
  Vector keys;         /* For each row: its stack, and the row that it hides. */
  Vector row_of_stack; /* uint32_t: one more than the row's index, or 0. */
  uint32_t first, end; /* The current process's rows. Those below are its ancestors'. */
  GArray *outer_firsts;
} StackRows;

void stack_rows_init(StackRows *rows, size_t row_bytes);
void stack_rows_clear(StackRows *rows);

/* Call these from the observer's `begin` and `end`. Leaving drops the process's rows. */
void stack_rows_enter(StackRows *rows);
void stack_rows_leave(StackRows *rows);

static inline size_t stack_rows_count(const StackRows *rows) { return rows->end - rows->first; }

/* Row `index` of the current process, in order of first use, and its stack. */
void *stack_rows_at(const StackRows *rows, size_t index, StackId *stack);

void *stack_rows_add(StackRows *rows, StackId stack);

/* The stack's row, at first zeros. The pointer is valid until another row is added. */
static inline void *stack_rows_get(StackRows *rows, StackId stack) {
  uint32_t row = *VECTOR_AT(&rows->row_of_stack, uint32_t, stack);
  if (G_UNLIKELY(row <= rows->first)) return stack_rows_add(rows, stack);
  return (char *)rows->rows.items + (row - 1) * rows->row_bytes;
}

#endif
