#include "common/scan/streams.h"

#include "common/format/glibc.h"
#include "common/scan/output.h"
#include "common/scan/peek.h"

enum { MOST_STREAMS = 1 << 20 }; /* Ends the walk of a list that is corrupt. */

/* stdin, stdout and stderr are libc's own data, and end the list. */
static bool is_allocated_stream(Peek *memory, uint64_t address) {
  const Mapping *mapping = mapping_at(memory->scan, address);
  return mapping && mapping->flags & MAPPING_TARGET &&
         (uint32_t)peek(memory, address) >> GLIBC_FILE_MAGIC_SHIFT == GLIBC_FILE_MAGIC;
}

/* The head is a word of libc's data. Any other that leads into the list only repeats a part. */
static void emit_lists_in(Peek *memory, const Mapping *data) {
  for (uint64_t at = data->start; at < data->end; at += WORD_BYTES) {
    uint64_t stream = peek(memory, at);
    for (uint32_t count = 0; count < MOST_STREAMS && is_allocated_stream(memory, stream); count++) {
      scan_emit(memory->scan, SCAN_RECORD_STREAM, FIELDS(NUMBER(stream)));
      stream = peek(memory, stream + GLIBC_FILE_CHAIN_OFFSET);
    }
  }
}

void streams_emit(Scanner *scan) {
  Peek memory = {.scan = scan};
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].is_libc_data) emit_lists_in(&memory, &scan->mappings[i]);
}
