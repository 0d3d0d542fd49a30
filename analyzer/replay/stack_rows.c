#include "replay/stack_rows.h"

#include <string.h>

typedef struct {
  StackId stack;
  uint32_t hidden; /* What row_of_stack held for an ancestor. */
} RowKey;

void stack_rows_init(StackRows *rows, size_t row_bytes) {
  *rows = (StackRows){.row_bytes = row_bytes,
                      .outer_firsts = g_array_new(false, false, sizeof(uint32_t))};
}

void stack_rows_clear(StackRows *rows) {
  vector_clear(&rows->rows);
  vector_clear(&rows->keys);
  vector_clear(&rows->row_of_stack);
  g_clear_pointer(&rows->outer_firsts, g_array_unref);
}

void stack_rows_enter(StackRows *rows) {
  g_array_append_val(rows->outer_firsts, rows->first);
  rows->first = rows->end;
}

void stack_rows_leave(StackRows *rows) {
  for (; rows->end > rows->first; rows->end--) {
    RowKey key = *VECTOR_AT(&rows->keys, RowKey, rows->end - 1);
    *VECTOR_AT(&rows->row_of_stack, uint32_t, key.stack) = key.hidden;
  }
  guint last = rows->outer_firsts->len - 1;
  rows->first = g_array_index(rows->outer_firsts, uint32_t, last);
  g_array_set_size(rows->outer_firsts, last);
}

void *stack_rows_at(const StackRows *rows, size_t index, StackId *stack) {
  size_t row = rows->first + index;
  if (stack) *stack = ((const RowKey *)rows->keys.items)[row].stack;
  return (char *)rows->rows.items + row * rows->row_bytes;
}

void *stack_rows_add(StackRows *rows, StackId stack) {
  uint32_t *row_of_stack = VECTOR_AT(&rows->row_of_stack, uint32_t, stack);
  *VECTOR_AT(&rows->keys, RowKey, rows->end) = (RowKey){stack, *row_of_stack};
  void *row = vector_item(&rows->rows, rows->end, rows->row_bytes);
  *row_of_stack = ++rows->end;
  return memset(row, 0, rows->row_bytes);
}
