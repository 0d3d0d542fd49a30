#include "common/scan/arenas.h"

#include "common/format/glibc.h"
#include "common/scan/output.h"
#include "common/scan/tcache.h"

/* Offsets in struct malloc_state. */
enum {
  ARENA_TOP = 96,
  ARENA_LAST_BIN = 2128, /* No chunk is ever large enough for it, so it points at itself. */
  ARENA_NEXT = 2160,
  ARENA_THREADS = 2176,
  ARENA_SYSTEM_BYTES = 2184,
  ARENA_BYTES = 2200,
  BIN_LINKS_OFFSET = 16,
};

/* In heap_info, which an arena's first heap follows with the arena itself. */
enum { HEAP_ARENA = 0, HEAP_PREVIOUS = 8, HEAP_USABLE_BYTES = 24 };

/* In struct malloc_par. */
enum {
  SETTING_TRIM_THRESHOLD = 0,
  SETTING_TOP_PAD = 8,
  SETTING_MMAP_THRESHOLD = 16,
  SETTING_ARENA_TEST = 24,
  SETTING_ARENA_MAX = 32,
  SETTING_FIXED = 72,
  SETTING_BREAK_BASE = 96,
  SETTING_TCACHE_BINS = 104,
  SETTING_TCACHE_LARGEST = 112,
  SETTINGS_BYTES = 136,
};

/* These end the walk of a list that is corrupt. */
enum { MOST_ARENAS = 1 << 16, MOST_HEAPS = 1 << 18 };

static uint64_t heap_of(uint64_t address) { return address & -(uint64_t)GLIBC_HEAP_BYTES; }

static bool has_last_bin(Peek *memory, uint64_t arena) {
  uint64_t links = arena + ARENA_LAST_BIN;
  return peek(memory, links) == links - BIN_LINKS_OFFSET &&
         peek(memory, links + sizeof(uint64_t)) == links - BIN_LINKS_OFFSET;
}

static bool is_arena(Peek *memory, uint64_t main_arena, uint64_t address) {
  if (address == main_arena) return true;
  return address && address - heap_of(address) < SCAN_PAGE_BYTES &&
         peek(memory, heap_of(address) + HEAP_ARENA) == address && has_last_bin(memory, address);
}

static bool is_main_arena(Peek *memory, uint64_t address) {
  return has_last_bin(memory, address) &&
         is_arena(memory, address, peek(memory, address + ARENA_NEXT));
}

static bool are_settings(Peek *memory, uint64_t address) {
  uint64_t bins = peek(memory, address + SETTING_TCACHE_BINS);
  uint64_t largest = glibc_chunk_bytes(peek(memory, address + SETTING_TCACHE_LARGEST));
  if (bins != (largest - GLIBC_SMALLEST_CHUNK) / GLIBC_ALIGNMENT + 1) return false;
  const Mapping *heap = mapping_at(memory->scan, peek(memory, address + SETTING_BREAK_BASE));
  return heap && heap->is_break && peek(memory, address + SETTING_ARENA_TEST) &&
         peek(memory, address + SETTING_FIXED) <= 1;
}

/* The first structure of `bytes` in the mapping that passes the test, or 0. The field at `key`
 * rules most places out, and is read in order so that each page is loaded once. */
static uint64_t find(Peek *memory, const Mapping *data, size_t bytes, size_t key,
                     bool (*test)(Peek *, uint64_t)) {
  for (uint64_t at = data->start; at + bytes <= data->end; at += sizeof(uint64_t))
    if (peek(memory, at + key) && test(memory, at)) return at;
  return 0;
}

static void emit_settings(Peek *memory, uint64_t at) {
  scan_emit(memory->scan, SCAN_RECORD_MALLOC_SETTINGS,
            FIELDS(NUMBER(peek(memory, at + SETTING_TRIM_THRESHOLD)),
                   NUMBER(peek(memory, at + SETTING_TOP_PAD)),
                   NUMBER(peek(memory, at + SETTING_MMAP_THRESHOLD)),
                   NUMBER(peek(memory, at + SETTING_FIXED)),
                   NUMBER(peek(memory, at + SETTING_ARENA_MAX)),
                   NUMBER(peek(memory, at + SETTING_BREAK_BASE))));
}

static void emit_heaps(Peek *memory, uint64_t arena, uint32_t *heaps_left) {
  uint64_t heap = heap_of(peek(memory, arena + ARENA_TOP));
  for (; *heaps_left && peek(memory, heap + HEAP_ARENA) == arena; --*heaps_left) {
    scan_emit(memory->scan, SCAN_RECORD_ARENA_HEAP,
              FIELDS(NUMBER(heap), NUMBER(peek(memory, heap + HEAP_USABLE_BYTES))));
    heap = peek(memory, heap + HEAP_PREVIOUS);
  }
}

static void emit_arenas(Peek *memory, uint64_t main_arena) {
  uint32_t heaps_left = MOST_HEAPS;
  uint64_t arena = main_arena;
  for (uint32_t count = 0; count < MOST_ARENAS; count++) {
    scan_emit(memory->scan, SCAN_RECORD_ARENA,
              FIELDS(NUMBER(arena), NUMBER(peek(memory, arena + ARENA_TOP)),
                     NUMBER(peek(memory, arena + ARENA_SYSTEM_BYTES)),
                     NUMBER(peek(memory, arena + ARENA_THREADS))));
    if (arena != main_arena) emit_heaps(memory, arena, &heaps_left);
    arena = peek(memory, arena + ARENA_NEXT);
    if (arena == main_arena || !is_arena(memory, main_arena, arena)) return;
  }
}

/* A copy of libc in another namespace cannot use brk, and so fails the test of the settings. */
static bool emit_if_in(Peek *memory, const Mapping *data) {
  uint64_t settings = find(memory, data, SETTINGS_BYTES, SETTING_BREAK_BASE, are_settings);
  uint64_t arena = settings ? find(memory, data, ARENA_BYTES, ARENA_LAST_BIN, is_main_arena) : 0;
  if (!arena) return false;
  emit_settings(memory, settings);
  emit_arenas(memory, arena);
  tcaches_emit(memory, arena, is_arena);
  return true;
}

void arenas_emit(Scanner *scan) {
  Peek memory = {.scan = scan};
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].is_libc_data && emit_if_in(&memory, &scan->mappings[i])) return;
}
