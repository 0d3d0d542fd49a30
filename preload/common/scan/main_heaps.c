/* A piece starts on a page, with a chunk that has none before it. Its headers lead to the top
 * chunk, or to two fences that end a page. */
#include "common/scan/main_heaps.h"

#include "common/format/glibc.h"

AddressRange break_range(const Scanner *scan) {
  AddressRange range = {0};
  for (const Mapping *next = scan->mappings; next < scan->mappings + scan->mapping_count; next++)
    if (next->is_break) range = (AddressRange){range.start ?: next->start, next->end};
  return range;
}

/* 0 unless it is a chunk of the main arena. */
static uint64_t chunk_bytes(Peek *memory, uint64_t chunk) {
  uint64_t bytes = peek(memory, chunk + GLIBC_SIZE_FIELD_BYTES) & ~(uint64_t)GLIBC_PREVIOUS_IN_USE;
  return bytes % GLIBC_ALIGNMENT || chunk + bytes < chunk ? 0 : bytes;
}

/* 0 if no piece starts at `page`. */
static uint64_t end_of_piece(Peek *memory, uint64_t page, uint64_t top_end) {
  if (peek(memory, page) || !(peek(memory, page + GLIBC_SIZE_FIELD_BYTES) & GLIBC_PREVIOUS_IN_USE))
    return 0;
  uint64_t end = page;
  for (uint64_t bytes, before = 0; (bytes = chunk_bytes(memory, end)); before = bytes) {
    end += bytes;
    bool is_fenced = bytes == GLIBC_FENCE_BYTES && before == bytes && end % SCAN_PAGE_BYTES == 0;
    if (is_fenced || end == top_end) return end;
  }
  return 0;
}

static bool may_hold_pieces(const Mapping *mapping) {
  uint32_t needed = MAPPING_TARGET | MAPPING_WRITABLE;
  return (mapping->flags & (needed | MAPPING_SHARED)) == needed && mapping->written &&
         !mapping->is_break && !mapping->opaque;
}

uint64_t main_heaps_visit(Peek *memory, uint64_t top_end, HeapVisitor *visit, void *context) {
  const Scanner *scan = memory->scan;
  uint64_t found = 0;
  uint64_t page = 0;
  for (const Mapping *next = scan->mappings; next < scan->mappings + scan->mapping_count; next++) {
    if (!may_hold_pieces(next)) continue;
    for (page = larger(page, next->start); page < next->end;) {
      uint64_t end = end_of_piece(memory, page, top_end);
      if (end) {
        visit(context, (MallocHeap){{page, end}, page});
        found += end - page;
      }
      page = end ?: page + SCAN_PAGE_BYTES;
    }
  }
  return found;
}
