#include "read/scan_malloc.h"

#include "common/format/glibc.h"
#include "common/format/scan.h"
#include "read/records.h"

/* For scans of release 0.1, which lack these fields. */
enum { FORMER_ARENA_BYTES = 2200, FORMER_CACHE_BYTES = 656 };

static void read_settings(ScanMalloc *facts, Cursor *payload) {
  field_number(payload); /* The trim threshold follows from the mmap threshold. */
  facts->top_pad = field_number(payload);
  facts->mmap_threshold = field_number(payload);
  facts->fixed_thresholds = field_number(payload);
  field_number(payload); /* The most arenas. */
  facts->break_base = field_number(payload);
}

static void read_arena(ScanMalloc *facts, Cursor *payload) {
  ScanArena arena = {.address = field_number(payload)};
  arena.top = field_number(payload);
  arena.heap_bytes = field_number(payload);
  field_number(payload); /* Its threads. */
  arena.bytes = field_number(payload) ?: FORMER_ARENA_BYTES;
  g_array_append_val(facts->arenas, arena);
}

static void read_heap(ScanMalloc *facts, Cursor *payload) {
  ScanHeap heap = {.range.start = field_number(payload), .arena = facts->arenas->len - 1};
  heap.range.end = heap.range.start + field_number(payload);
  if (facts->arenas->len && heap.range.start < heap.range.end)
    g_array_append_val(facts->heaps, heap);
}

static void read_cache(ScanMalloc *facts, Cursor *payload) {
  ScanCache cache = {.tid = (uint32_t)field_number(payload)};
  cache.arena = field_number(payload);
  cache.cache = field_number(payload);
  cache.cache_bytes = field_number(payload) ?: FORMER_CACHE_BYTES;
  g_array_append_val(facts->caches, cache);
}

static void read_chunk(ScanMalloc *facts, Cursor *payload) {
  AddressRange chunk = {.start = field_number(payload) - GLIBC_SIZE_FIELD_BYTES};
  chunk.end = chunk.start + field_number(payload);
  if (chunk.start < chunk.end) g_array_append_val(facts->cached, chunk);
}

static void read_blank(ScanMalloc *facts, Cursor *payload) {
  field_number(payload); /* The mapping. */
  facts->blank_bytes += field_number(payload);
}

ScanMalloc *scan_malloc_read(const Image *image, const ScanInfo *info) {
  ScanMalloc *facts = g_new0(ScanMalloc, 1);
  facts->top_pad = GLIBC_FIRST_THRESHOLD;
  facts->arenas = g_array_new(FALSE, FALSE, sizeof(ScanArena));
  facts->heaps = g_array_new(FALSE, FALSE, sizeof(ScanHeap));
  facts->caches = g_array_new(FALSE, FALSE, sizeof(ScanCache));
  facts->cached = g_array_new(FALSE, FALSE, sizeof(AddressRange));
  g_autoptr(RecordReader) reader = record_reader_new(image, info->stream);
  for (Record record; record_reader_next(reader, &record);) {
    switch (record.type) {
    case SCAN_RECORD_MALLOC_SETTINGS: read_settings(facts, &record.payload); break;
    case SCAN_RECORD_ARENA: read_arena(facts, &record.payload); break;
    case SCAN_RECORD_ARENA_HEAP: read_heap(facts, &record.payload); break;
    case SCAN_RECORD_THREAD_CACHE: read_cache(facts, &record.payload); break;
    case SCAN_RECORD_CACHED_CHUNK: read_chunk(facts, &record.payload); break;
    case SCAN_RECORD_BLANK: read_blank(facts, &record.payload); break;
    }
  }
  return facts;
}

void scan_malloc_free(ScanMalloc *facts) {
  if (!facts) return;
  GArray *arrays[] = {facts->arenas, facts->heaps, facts->caches, facts->cached};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_free(facts);
}
