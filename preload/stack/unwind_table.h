/* Finds a function's unwind information in its module's .eh_frame, by the index .eh_frame_hdr. */
#ifndef HEAPLEDGER_STACK_UNWIND_TABLE_H
#define HEAPLEDGER_STACK_UNWIND_TABLE_H

#include "host/loader.h"
#include "stack/dwarf_cursor.h"

/* A function's own entry (FDE), with what it takes from the one that it shares (CIE). */
typedef struct {
  uintptr_t start;
  DwarfCursor shared_instructions, instructions;
  uint64_t code_unit;
  int64_t data_unit;
  uint64_t return_register;
  unsigned pointer_encoding;
  bool has_augmentation, is_signal_frame;
} UnwindEntry;

/* Returns false if no entry covers `ip`. Nothing outside the module is read. */
bool unwind_table_find(const LoadedModule *module, uintptr_t ip, UnwindEntry *entry);

#endif
