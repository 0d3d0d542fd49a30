#include "common/scan/tcache.h"

#include "common/format/glibc.h"
#include "common/scan/output.h"
#include "common/scan/threads.h"

/* tcache_perthread_struct has a 16-bit count for each bin, then the head of each. */
enum { BINS = 64, COUNT_BITS = 16, COUNTS_PER_WORD = 4, HEADS_OFFSET = BINS * sizeof(uint16_t) };
enum { CHUNK_FLAGS = 7, LINK_SHIFT = 12, WORD = sizeof(uint64_t) };

enum {
  /* libc's variables lie below the program's, which must fit in a thread's usual stack. */
  TLS_SEARCH_BYTES = 8 << 20,
  NEIGHBOUR_WORDS = 2, /* Its pointers to the cache and to the arena are this close. */
  SEARCHES = 4,        /* A thread that has not allocated yet has neither. */
  MOST_CHUNKS = 1 << 20,
};

typedef struct {
  Peek *memory;
  uint64_t main_arena;
  ArenaTest *is_arena;
  uint64_t cache_depth, arena_depth; /* Below the thread pointer, once they are known. */
  uint32_t chunks_left;
} Caches;

static uint64_t chunk_bytes_at(Peek *memory, uint64_t block) {
  return peek(memory, block - GLIBC_SIZE_FIELD_BYTES) & ~(uint64_t)CHUNK_FLAGS;
}

/* A chunk may be one step too large, when the rest would have been too small to split off. */
static bool is_chunk_of(Peek *memory, uint64_t block, uint64_t bytes) {
  return block % GLIBC_ALIGNMENT == 0 && chunk_bytes_at(memory, block) - bytes <= GLIBC_ALIGNMENT;
}

static bool locate_beside(Caches *caches, uint64_t thread_pointer, uint64_t arena_depth) {
  for (int step = -NEIGHBOUR_WORDS; step <= NEIGHBOUR_WORDS; step++) {
    uint64_t depth = arena_depth + (uint64_t)step * WORD;
    uint64_t cache = peek(caches->memory, thread_pointer - depth);
    if (!is_chunk_of(caches->memory, cache, GLIBC_TCACHE_CHUNK_BYTES)) continue;
    caches->cache_depth = depth;
    caches->arena_depth = arena_depth;
    return true;
  }
  return false;
}

static void locate_variables(Caches *caches, uint64_t thread_pointer) {
  const Mapping *tls = mapping_at(caches->memory->scan, thread_pointer);
  uint64_t deepest = tls ? smaller(thread_pointer - tls->start, TLS_SEARCH_BYTES) : 0;
  for (uint64_t depth = WORD; depth <= deepest; depth += WORD) {
    uint64_t word = peek(caches->memory, thread_pointer - depth);
    if (caches->is_arena(caches->memory, caches->main_arena, word) &&
        locate_beside(caches, thread_pointer, depth))
      return;
  }
}

/* Each link is mixed with its own address. */
static void emit_bin(Caches *caches, uint64_t block, unsigned count, uint64_t bytes) {
  Peek *memory = caches->memory;
  for (; count && caches->chunks_left && chunk_bytes_at(memory, block) == bytes; count--) {
    scan_emit(memory->scan, SCAN_RECORD_CACHED_CHUNK, FIELDS(NUMBER(block), NUMBER(bytes)));
    caches->chunks_left--;
    block = peek(memory, block) ^ block >> LINK_SHIFT;
  }
}

static void emit_cache(Caches *caches, int tid, uint64_t thread_pointer) {
  Peek *memory = caches->memory;
  uint64_t arena = peek(memory, thread_pointer - caches->arena_depth);
  uint64_t cache = peek(memory, thread_pointer - caches->cache_depth);
  if (!caches->is_arena(memory, caches->main_arena, arena)) arena = 0;
  if (!is_chunk_of(memory, cache, GLIBC_TCACHE_CHUNK_BYTES)) return;
  scan_emit(memory->scan, SCAN_RECORD_THREAD_CACHE,
            FIELDS(NUMBER(tid), NUMBER(arena), NUMBER(cache)));
  for (unsigned bin = 0; bin < BINS; bin++) {
    uint64_t counts = peek(memory, cache + bin / COUNTS_PER_WORD * WORD);
    uint16_t count = (uint16_t)(counts >> bin % COUNTS_PER_WORD * COUNT_BITS);
    if (count)
      emit_bin(caches, peek(memory, cache + HEADS_OFFSET + bin * WORD), count,
               GLIBC_SMALLEST_CHUNK + bin * GLIBC_ALIGNMENT);
  }
}

/* That of a thread which could not be stopped is the descriptor on its stack. */
static uint64_t thread_pointer_of(const Scanner *scan, const Thread *thread) {
  if (thread->hold == HOLD_GONE) return 0;
  const Mapping *stack = mapping_at(scan, thread->stack_pointer);
  return thread->thread_pointer ?: stack ? stack->descriptor : 0;
}

void tcaches_emit(Peek *memory, uint64_t main_arena, ArenaTest *is_arena) {
  Caches caches = {memory, main_arena, is_arena, .chunks_left = MOST_CHUNKS};
  Scanner *scan = memory->scan;
  unsigned searches = 0;
  for (const Thread *thread = scan->threads; thread < threads_end(scan); thread++) {
    uint64_t pointer = thread_pointer_of(scan, thread);
    if (pointer && !caches.cache_depth && searches++ < SEARCHES) locate_variables(&caches, pointer);
    if (pointer && caches.cache_depth) emit_cache(&caches, thread->inner_tid, pointer);
  }
}
