/* Reads the numbers of DWARF unwind information. A read past the end gives 0 and is remembered. */
#ifndef HEAPLEDGER_STACK_DWARF_CURSOR_H
#define HEAPLEDGER_STACK_DWARF_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const uint8_t *at, *end;
  bool failed;
} DwarfCursor;

static inline bool dwarf_has_more(const DwarfCursor *cursor) {
  return !cursor->failed && cursor->at < cursor->end;
}

static inline uint8_t dwarf_byte(DwarfCursor *cursor) {
  if (dwarf_has_more(cursor)) return *cursor->at++;
  cursor->failed = true;
  return 0;
}

/* Numbers of 1 to 8 bytes. */
uint64_t dwarf_unsigned(DwarfCursor *cursor, size_t bytes);
int64_t dwarf_signed(DwarfCursor *cursor, size_t bytes);

uint64_t dwarf_uleb(DwarfCursor *cursor);
int64_t dwarf_sleb(DwarfCursor *cursor);

/* Passes over the next `bytes`, and returns a cursor on them. */
DwarfCursor dwarf_part(DwarfCursor *cursor, uint64_t bytes);
/* The same for bytes that their count precedes. */
DwarfCursor dwarf_block(DwarfCursor *cursor);

/* A pointer's encoding (DW_EH_PE_*) is a format, and what the number is relative to. */
enum {
  POINTER_WORD = 0x00,
  POINTER_ULEB = 0x01,
  POINTER_UDATA2 = 0x02,
  POINTER_UDATA4 = 0x03,
  POINTER_UDATA8 = 0x04,
  POINTER_SLEB = 0x09,
  POINTER_SDATA2 = 0x0a,
  POINTER_SDATA4 = 0x0b,
  POINTER_SDATA8 = 0x0c,
  POINTER_FORMAT_MASK = 0x0f,
  POINTER_FROM_ITSELF = 0x10,
  POINTER_FROM_INDEX = 0x30,
};

/* Fails unless it is absolute or relative to itself, as those of code are. */
uintptr_t dwarf_pointer(DwarfCursor *cursor, unsigned encoding);

#endif
