#include "common/scan/arenas.h"

#include "common/format/glibc.h"
#include "common/scan/atlas.h"
#include "common/scan/free_list.h"
#include "common/scan/main_heaps.h"
#include "common/scan/malloc_settings.h"
#include "common/scan/output.h"
#include "common/scan/tcache.h"

/* Offsets in struct malloc_state, from its field `top`. */
enum {
  ARENA_TOP = 0,
  ARENA_LAST_BIN = 2032, /* No chunk is ever large enough for it, so it points at itself. */
  ARENA_NEXT = 2064,
  ARENA_THREADS = 2080,
  ARENA_SYSTEM_BYTES = 2088,
  ARENA_MOST_SYSTEM_BYTES = 2096,
  ARENA_END = 2104,
  MOST_TOP_OFFSET = 256, /* It is 96 with fastbins, and 8 from glibc 2.43. */
};

enum { FASTBINS = 10 }; /* Their heads come just before `top`. */

/* In heap_info, which an arena's first heap follows with the arena itself. */
enum { HEAP_ARENA = 0, HEAP_PREVIOUS = 8, HEAP_BYTES = 16, HEAP_USABLE_BYTES = 24 };

/* Heaps are aligned to 64 MiB, or with the tunable glibc.malloc.hugetlb to four huge pages. */
enum { LEAST_HEAP_ALIGNMENT_LOG2 = 20, MOST_HEAP_ALIGNMENT_LOG2 = 32 };

/* These end the walk of a list that is corrupt. */
enum { MOST_ARENAS = 1 << 16, MOST_HEAPS = 1 << 18 };

static uint64_t field(const Arenas *arenas, uint64_t arena, uint64_t offset) {
  return peek(arenas->memory, arena + arenas->top_offset + offset);
}

static bool is_empty_bin(Peek *memory, uint64_t links) {
  return peek(memory, links) == links - GLIBC_HEADER_BYTES &&
         peek(memory, links + WORD_BYTES) == links - GLIBC_HEADER_BYTES;
}

bool is_arena(const Arenas *arenas, uint64_t address) {
  if (address == arenas->main_arena) return true;
  return address && peek(arenas->memory, address - address % SCAN_PAGE_BYTES) == address &&
         is_empty_bin(arenas->memory, address + arenas->top_offset + ARENA_LAST_BIN);
}

static uint64_t end_of_top(const Arenas *arenas, uint64_t arena) {
  uint64_t top = field(arenas, arena, ARENA_TOP);
  return top + (peek(arenas->memory, top + GLIBC_SIZE_FIELD_BYTES) & ~(uint64_t)GLIBC_CHUNK_FLAGS);
}

/* The one that ends with the top chunk, or 0. */
static uint64_t newest_heap(const Arenas *arenas, uint64_t arena) {
  uint64_t end = end_of_top(arenas, arena);
  for (int bits = MOST_HEAP_ALIGNMENT_LOG2; bits >= LEAST_HEAP_ALIGNMENT_LOG2; bits--) {
    uint64_t heap = (end - 1) >> bits << bits;
    if (peek(arenas->memory, heap + HEAP_ARENA) == arena &&
        heap + peek(arenas->memory, heap + HEAP_BYTES) == end)
      return heap;
  }
  return 0;
}

/* Returns the bytes of the arena's heaps. `visit` may be NULL. */
static uint64_t walk_heaps(const Arenas *arenas, uint64_t arena, HeapVisitor *visit,
                           void *context) {
  Peek *memory = arenas->memory;
  uint64_t bytes = 0;
  uint64_t heap = newest_heap(arenas, arena);
  for (uint32_t count = 0; count < MOST_HEAPS && peek(memory, heap + HEAP_ARENA) == arena;
       count++) {
    AddressRange range = {heap, heap + peek(memory, heap + HEAP_BYTES)};
    uint64_t first = heap + arena % SCAN_PAGE_BYTES;
    if (first == arena) first += arenas->top_offset + ARENA_END;
    bytes += range.end - range.start;
    if (visit) visit(context, (MallocHeap){range, round_up(first, GLIBC_ALIGNMENT)});
    heap = peek(memory, heap + HEAP_PREVIOUS);
  }
  return bytes;
}

static bool describes_its_heaps(const Arenas *arenas, uint64_t arena) {
  uint64_t bytes = field(arenas, arena, ARENA_SYSTEM_BYTES);
  if (bytes > field(arenas, arena, ARENA_MOST_SYSTEM_BYTES)) return false;
  if (arena != arenas->main_arena) return bytes && walk_heaps(arenas, arena, NULL, NULL) == bytes;
  uint64_t top = field(arenas, arena, ARENA_TOP);
  if (!bytes) return top == arena + arenas->top_offset; /* It has served no block yet. */
  uint64_t end = end_of_top(arenas, arena);
  return end % SCAN_PAGE_BYTES == 0 && end > top && end - top <= bytes &&
         mapping_at(arenas->memory->scan, end - 1);
}

static bool is_sound_ring(const Arenas *arenas) {
  uint64_t arena = arenas->main_arena;
  for (uint32_t count = 0; count < MOST_ARENAS; count++) {
    if (!is_arena(arenas, arena) || !describes_its_heaps(arenas, arena)) return false;
    arena = field(arenas, arena, ARENA_NEXT);
    if (arena == arenas->main_arena) return true;
  }
  return false;
}

/* The ring closes only if the main arena is taken to start at the right place. */
static bool try_last_bin(Arenas *arenas, uint64_t links) {
  if (!is_empty_bin(arenas->memory, links)) return false;
  if (is_empty_bin(arenas->memory, links + GLIBC_HEADER_BYTES)) return false;
  for (uint64_t offset = WORD_BYTES; offset <= MOST_TOP_OFFSET; offset += WORD_BYTES) {
    arenas->top_offset = offset;
    arenas->main_arena = links - ARENA_LAST_BIN - offset;
    if (is_sound_ring(arenas)) return true;
  }
  return false;
}

static bool find_arenas(Arenas *arenas, const Mapping *data) {
  for (uint64_t at = data->start + ARENA_LAST_BIN; at < data->end; at += WORD_BYTES)
    if (try_last_bin(arenas, at)) return true;
  return false;
}

static void emit_heap(void *context, MallocHeap heap) {
  Peek *memory = context;
  uint64_t start = heap.range.start;
  scan_emit(memory->scan, SCAN_RECORD_ARENA_HEAP,
            FIELDS(NUMBER(start), NUMBER(peek(memory, start + HEAP_USABLE_BYTES))));
}

static void emit_piece(void *scan, MallocHeap heap) {
  scan_emit(scan, SCAN_RECORD_ARENA_HEAP,
            FIELDS(NUMBER(heap.range.start), NUMBER(heap.range.end - heap.range.start)));
}

/* Returns whether the range of brk() and the pieces have room for all of the main arena. */
static bool visit_main_pieces(const Arenas *arenas, HeapVisitor *visit, void *context) {
  uint64_t bytes = field(arenas, arenas->main_arena, ARENA_SYSTEM_BYTES);
  uint64_t end = end_of_top(arenas, arenas->main_arena);
  AddressRange range = break_range(arenas->memory->scan);
  uint64_t found = range.end - range.start;
  if (bytes > found || (bytes && !address_in(range, end - 1)))
    found += main_heaps_visit(arenas->memory, end, visit, context);
  return bytes <= found;
}

static void note_fastbins(const Arenas *arenas, uint64_t arena) {
  Peek *memory = arenas->memory;
  if (arenas->top_offset < FASTBINS * WORD_BYTES || !scan_lists_chunks(memory->scan)) return;
  uint64_t heads = arena + arenas->top_offset - FASTBINS * WORD_BYTES;
  for (uint64_t bin = 0; bin < FASTBINS; bin++) {
    uint64_t bytes = GLIBC_SMALLEST_CHUNK + bin * GLIBC_ALIGNMENT;
    FreeList list = {memory, bytes, bytes, .link_offset = GLIBC_HEADER_BYTES};
    uint64_t block = free_list_first(&list, peek(memory, heads + bin * WORD_BYTES));
    while (block && atlas_note_unused(memory->scan, block)) block = free_list_next(&list, block);
  }
}

static void emit_arenas(const Arenas *arenas) {
  uint64_t arena = arenas->main_arena;
  for (uint32_t count = 0; count < MOST_ARENAS && is_arena(arenas, arena); count++) {
    scan_emit(arenas->memory->scan, SCAN_RECORD_ARENA,
              FIELDS(NUMBER(arena), NUMBER(field(arenas, arena, ARENA_TOP)),
                     NUMBER(field(arenas, arena, ARENA_SYSTEM_BYTES)),
                     NUMBER(field(arenas, arena, ARENA_THREADS)),
                     NUMBER(arenas->top_offset + ARENA_END)));
    note_fastbins(arenas, arena);
    if (count)
      walk_heaps(arenas, arena, emit_heap, arenas->memory);
    else
      visit_main_pieces(arenas, emit_piece, arenas->memory->scan);
    arena = field(arenas, arena, ARENA_NEXT);
    if (arena == arenas->main_arena) return;
  }
}

static bool is_in_break(const Arenas *arenas, uint64_t address) {
  return address_in(break_range(arenas->memory->scan), address);
}

/* dlmopen loads further copies of libc, at lower addresses. None of those can use brk. */
const Mapping *arenas_find(Peek *memory, Arenas *arenas) {
  const Scanner *scan = memory->scan;
  const Mapping *data = NULL;
  for (const Mapping *next = scan->mappings + scan->mapping_count; next-- > scan->mappings;) {
    Arenas found = {.memory = memory};
    if (!next->is_libc_data || !find_arenas(&found, next)) continue;
    if (data && !is_in_break(&found, field(&found, found.main_arena, ARENA_TOP))) continue;
    *arenas = found;
    data = next;
  }
  return data;
}

static bool visit_main_heap(const Arenas *arenas, HeapVisitor *visit, void *context) {
  uint64_t bytes = field(arenas, arenas->main_arena, ARENA_SYSTEM_BYTES);
  if (!bytes) return true;
  uint64_t end = end_of_top(arenas, arenas->main_arena);
  AddressRange range = break_range(arenas->memory->scan);
  if (bytes <= end && address_in(range, end - bytes) && address_in(range, end - 1)) {
    visit(context, (MallocHeap){{end - bytes, end}, round_up(end - bytes, GLIBC_ALIGNMENT)});
    return true;
  }
  if (range.start) visit(context, (MallocHeap){range, range.start});
  return visit_main_pieces(arenas, visit, context);
}

bool arenas_visit_heaps(const Arenas *arenas, HeapVisitor *visit, void *context) {
  bool all = visit_main_heap(arenas, visit, context);
  uint64_t arena = arenas->main_arena;
  for (uint32_t count = 0; count < MOST_ARENAS && is_arena(arenas, arena); count++) {
    if (count) walk_heaps(arenas, arena, visit, context);
    arena = field(arenas, arena, ARENA_NEXT);
    if (arena == arenas->main_arena) return all;
  }
  return false;
}

void arenas_emit(Scanner *scan) {
  Peek memory = {.scan = scan};
  Arenas arenas = {0};
  const Mapping *data = arenas_find(&memory, &arenas);
  if (!data) return;
  malloc_settings_emit(&memory, data);
  emit_arenas(&arenas);
  tcaches_emit(&arenas);
}
