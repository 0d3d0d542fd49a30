/* Finds a module's index of unwind information (.eh_frame_hdr), with no lock. */
#ifndef HEAPLEDGER_STACK_UNWIND_TABLE_H
#define HEAPLEDGER_STACK_UNWIND_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_ENTRY_BYTES = 8 };

typedef struct {
  uintptr_t base;  /* What the entry's offsets are relative to. */
  uintptr_t entry; /* The only one that can cover the address. */
} UnwindTable;

/* libunwind could search the index itself, but makes a call for every byte that it reads. */
bool unwind_table_find(uintptr_t ip, UnwindTable *table);

#endif
