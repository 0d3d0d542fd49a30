#include "stack/dwarf_cursor.h"

enum { LEB_BITS = 7, LEB_MORE = 0x80 };

DwarfCursor dwarf_part(DwarfCursor *cursor, uint64_t bytes) {
  cursor->failed |= bytes > (uint64_t)(cursor->end - cursor->at);
  if (cursor->failed) return (DwarfCursor){cursor->at, cursor->at, true};
  cursor->at += bytes;
  return (DwarfCursor){cursor->at - bytes, cursor->at, false};
}

DwarfCursor dwarf_block(DwarfCursor *cursor) { return dwarf_part(cursor, dwarf_uleb(cursor)); }

uint64_t dwarf_unsigned(DwarfCursor *cursor, size_t bytes) {
  uint64_t value = 0;
  for (DwarfCursor part = dwarf_part(cursor, bytes); part.end > part.at;)
    value = value << 8 | *--part.end;
  return value;
}

static int64_t extend_sign(uint64_t value, size_t bits) {
  return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

int64_t dwarf_signed(DwarfCursor *cursor, size_t bytes) {
  return extend_sign(dwarf_unsigned(cursor, bytes), 8 * bytes);
}

static uint64_t read_leb(DwarfCursor *cursor, size_t *bits) {
  uint64_t value = 0;
  uint64_t byte = 0;
  do {
    byte = dwarf_byte(cursor);
    if (*bits < 64) value |= (byte & (LEB_MORE - 1)) << *bits;
    *bits += LEB_BITS;
  } while (byte & LEB_MORE);
  return value;
}

uint64_t dwarf_uleb(DwarfCursor *cursor) { return read_leb(cursor, &(size_t){0}); }

int64_t dwarf_sleb(DwarfCursor *cursor) {
  size_t bits = 0;
  uint64_t value = read_leb(cursor, &bits);
  return extend_sign(value, bits);
}

uintptr_t dwarf_pointer(DwarfCursor *cursor, unsigned encoding) {
  uintptr_t base = encoding & POINTER_FROM_ITSELF ? (uintptr_t)cursor->at : 0;
  switch (encoding & ~POINTER_FROM_ITSELF) {
  case POINTER_WORD: return base + dwarf_unsigned(cursor, sizeof base);
  case POINTER_ULEB: return base + dwarf_uleb(cursor);
  case POINTER_UDATA2: return base + dwarf_unsigned(cursor, 2);
  case POINTER_UDATA4: return base + dwarf_unsigned(cursor, 4);
  case POINTER_UDATA8:
  case POINTER_SDATA8: return base + dwarf_unsigned(cursor, 8);
  case POINTER_SLEB: return base + (uintptr_t)dwarf_sleb(cursor);
  case POINTER_SDATA2: return base + (uintptr_t)dwarf_signed(cursor, 2);
  case POINTER_SDATA4: return base + (uintptr_t)dwarf_signed(cursor, 4);
  default: cursor->failed = true; return 0;
  }
}
