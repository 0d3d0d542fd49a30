#include "common/scan/sweep.h"

#include "common/scan/atlas.h"
#include "common/scan/inheritance.h"
#include "common/scan/memory.h"
#include "common/scan/output.h"
#include "common/scan/pointers.h"
#include "common/scan/python.h"
#include "common/scan/stripes.h"
#include "common/scan/vtables.h"

#include <string.h>

/* Returns the bytes that surely count in smaps. */
static uint64_t emit_page_states(Scanner *scan, uint64_t address, size_t pages) {
  const uint8_t *states = scan->page_states;
  uint8_t *out = scan->encoded;
  uint64_t counted = 0;
  for (size_t start = 0, end = 0; start < pages; start = end) {
    while (end < pages && states[end] == states[start]) end++;
    if (end == pages && states[start] == PAGE_ABSENT) break;
    if (states[start] == PAGE_RESIDENT || states[start] == PAGE_SWAPPED) counted += end - start;
    out = put_varint(out, (end - start) << PAGE_STATE_BITS | states[start]);
  }
  if (out != scan->encoded)
    scan_emit(scan, SCAN_RECORD_PAGES,
              FIELDS(NUMBER(address), BYTES(scan->encoded, (uint64_t)(out - scan->encoded))));
  return counted * SCAN_PAGE_BYTES;
}

/* The pages of the batch that lie wholly in `range` are not read. */
static void pass_over(Scanner *scan, AddressRange batch, AddressRange range) {
  uint64_t first = (larger(range.start, batch.start) + SCAN_PAGE_BYTES - 1) / SCAN_PAGE_BYTES;
  for (uint64_t page = first; page < smaller(range.end, batch.end) / SCAN_PAGE_BYTES; page++)
    scan->page_entries[page - batch.start / SCAN_PAGE_BYTES] = 0;
}

/* What is left in freed memory matters only as a sign of what an unseen thread may hold. */
static void pass_over_free_chunks(Scanner *scan, AddressRange batch) {
  const Atlas *atlas = &scan->atlas;
  if (!scan->frozen || scan->doubts || !atlas->large_count) return;
  for (const HeapChunk *chunk = atlas_large_chunk_from(atlas, batch.start);
       chunk < atlas->large + atlas->large_count && chunk->range.start < batch.end; chunk++)
    if (chunk->is_free) pass_over(scan, batch, chunk->range);
}

static void emit_unread(Scanner *scan, uint64_t start, uint64_t end) {
  if (start < end) scan_emit(scan, SCAN_RECORD_UNREAD, FIELDS(NUMBER(start), NUMBER(end - start)));
}

/* A huge page makes the untouched pages around a touched one resident. They hold only zeros. */
static uint64_t count_blank_bytes(const uint64_t *words, size_t bytes) {
  uint64_t blank = 0;
  size_t step = page_bytes();
  for (const char *page = (const char *)words; page + step <= (const char *)words + bytes;
       page += step)
    if (!*page && memcmp(page, page + 1, step - 1) == 0) blank += step;
  return blank;
}

static void read_run(Scanner *scan, const Mapping *mapping, AddressRange run) {
  uint64_t unread = run.start;
  for (uint64_t address = run.start; address < run.end && !scan_failed(scan);) {
    size_t bytes = smaller(run.end - address, PIECE_BYTES);
    const uint64_t *words = memory_read(scan, mapping, address, &bytes);
    if (bytes == 0) {
      address += SCAN_PAGE_BYTES;
      continue;
    }
    emit_unread(scan, unread, address);
    if (mapping->huge) scan->blank_bytes += count_blank_bytes(words, bytes);
    pointers_emit(scan, address, words, bytes);
    if (mapping->flags & MAPPING_TARGET) objects_emit(scan, address, words, bytes);
    python_emit_tracked(scan, address, words, bytes);
    scan->outcome.bytes_read += bytes;
    unread = address += bytes;
  }
  emit_unread(scan, unread, run.end);
}

static void read_batch(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  const uint64_t *wanted = scan->page_entries;
  AddressRange batch = {address, address + pages * SCAN_PAGE_BYTES};
  for (const AddressRange *own = scan->own; own < scan->own + scan->own_count; own++)
    pass_over(scan, batch, *own);
  if (!mapping->huge) pass_over_free_chunks(scan, batch); /* There, blank pages are counted. */
  inheritance_mark(scan, mapping, address, pages);
  for (size_t start = 0, end = 0; start < pages; start = end) {
    while (end < pages && wanted[end] == wanted[start]) end++;
    AddressRange run = {address + start * SCAN_PAGE_BYTES, address + end * SCAN_PAGE_BYTES};
    if (wanted[start] == ENTRY_INHERITED)
      scan_emit(scan, SCAN_RECORD_INHERITED,
                FIELDS(NUMBER(run.start), NUMBER(run.end - run.start)));
    else if (wanted[start])
      read_run(scan, mapping, run);
  }
}

void sweep_mapping(Scanner *scan, const Mapping *mapping) {
  if (!mapping_is_swept(mapping)) return;
  if (mapping->opaque) {
    emit_unread(scan, mapping->start, mapping->end);
    return;
  }
  uint64_t met = 0;
  scan->blank_bytes = 0;
  for (uint64_t address = mapping->start; address < mapping->end && !scan_failed(scan);) {
    size_t pages = smaller((mapping->end - address) / SCAN_PAGE_BYTES, PAGE_BATCH);
    memory_page_states(scan, mapping, address, pages);
    met += emit_page_states(scan, address, pages);
    read_batch(scan, mapping, address, pages);
    address = stripes_skip_untouched(
        scan, (AddressRange){address + pages * SCAN_PAGE_BYTES, mapping->end});
    if (mapping_is_exhausted(mapping, met)) break;
  }
  if (scan->blank_bytes)
    scan_emit(scan, SCAN_RECORD_BLANK, FIELDS(NUMBER(mapping->start), NUMBER(scan->blank_bytes)));
}
