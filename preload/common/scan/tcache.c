#include "common/scan/tcache.h"

#include "common/format/glibc.h"
#include "common/scan/atlas.h"
#include "common/scan/free_list.h"
#include "common/scan/output.h"
#include "common/scan/stacks.h"

/* tcache_perthread_struct has a 16-bit count for each bin, then the head of each. The counts are
 * not read: from glibc 2.42 they count free slots. That release also added the large bins. */
enum { SMALL_BINS = 64, LARGE_BINS = 12, COUNT_BYTES = 2 };

enum {
  NEIGHBOUR_WORDS = 12, /* libc's pointers to the cache and to the arena are this close. */
  SEARCHES = 4,         /* A thread that has not allocated yet has neither. */
  MOST_CHUNKS = 1 << 20,
};

typedef struct {
  const Arenas *arenas;
  Peek *memory;
  uint32_t chunks_left;
  int64_t offset; /* From the thread pointer to where libc keeps a thread's arena, or 0. */
} Caches;

static FreeList list_of(Peek *memory, unsigned bin) {
  uint64_t least = GLIBC_SMALLEST_CHUNK + smaller(bin, SMALL_BINS) * GLIBC_ALIGNMENT;
  return (FreeList){memory, least, .most_bytes = bin < SMALL_BINS ? least : UINT64_MAX};
}

static uint64_t head_of(Peek *memory, uint64_t table, unsigned bins, unsigned bin) {
  return peek(memory, table + (uint64_t)bins * COUNT_BYTES + (uint64_t)bin * WORD_BYTES);
}

/* A chunk is a step too large if the rest was too small to split off, and glibc 2.43 may round the
 * table's size up twice. */
static bool is_table(Peek *memory, uint64_t table, unsigned bins) {
  uint64_t least = glibc_chunk_bytes((uint64_t)bins * (COUNT_BYTES + WORD_BYTES));
  if (chunk_bytes_at(memory, table) - least > UINT64_C(2) * GLIBC_ALIGNMENT) return false;
  for (unsigned bin = 0; bin < bins; bin++) {
    uint64_t head = head_of(memory, table, bins, bin);
    FreeList list = list_of(memory, bin);
    if (head && !free_list_fits(&list, head)) return false;
  }
  return true;
}

/* 0 if it is no table. */
static unsigned count_bins(Peek *memory, uint64_t table) {
  if (is_table(memory, table, SMALL_BINS)) return SMALL_BINS;
  return is_table(memory, table, SMALL_BINS + LARGE_BINS) ? SMALL_BINS + LARGE_BINS : 0;
}

static void emit_bin(Caches *caches, unsigned bin, uint64_t head) {
  Peek *memory = caches->memory;
  FreeList list = list_of(memory, bin);
  for (uint64_t block = free_list_first(&list, head); block && caches->chunks_left;
       block = free_list_next(&list, block), caches->chunks_left--) {
    scan_emit(memory->scan, SCAN_RECORD_CACHED_CHUNK,
              FIELDS(NUMBER(block), NUMBER(chunk_bytes_at(memory, block))));
    atlas_note_unused(memory->scan, block);
  }
}

/* From glibc 2.42 a thread may have an arena and no table yet. */
static uint64_t table_beside(Peek *memory, uint64_t arena_variable) {
  for (uint64_t words = 1; words <= NEIGHBOUR_WORDS; words++) {
    uint64_t below = peek(memory, arena_variable - words * WORD_BYTES);
    if (count_bins(memory, below)) return below;
    uint64_t above = peek(memory, arena_variable + words * WORD_BYTES);
    if (count_bins(memory, above)) return above;
  }
  return 0;
}

static void emit_cache(Caches *caches, int tid, uint64_t thread_pointer) {
  Peek *memory = caches->memory;
  uint64_t arena_variable = thread_pointer + caches->offset;
  uint64_t arena = peek(memory, arena_variable);
  if (!is_arena(caches->arenas, arena)) arena = 0;
  uint64_t table = table_beside(memory, arena_variable);
  if (!arena && !table) return;
  scan_emit(
      memory->scan, SCAN_RECORD_THREAD_CACHE,
      FIELDS(NUMBER(tid), NUMBER(arena), NUMBER(table), NUMBER(chunk_bytes_at(memory, table))));
  atlas_note_unused(memory->scan, table);
  unsigned bins = count_bins(memory, table);
  for (unsigned bin = 0; bin < bins; bin++)
    emit_bin(caches, bin, head_of(memory, table, bins, bin));
}

/* Thread-local variables come before any frame that could hold the same value. */
static int64_t find_arena_offset(const Arenas *arenas, uint64_t thread_pointer) {
  const Mapping *tls = mapping_at(arenas->memory->scan, thread_pointer);
  if (!tls) return 0;
  uint64_t room = TLS_DIRECTION < 0 ? thread_pointer - tls->start : tls->end - thread_pointer;
  for (int64_t far = WORD_BYTES; far <= (int64_t)smaller(room, MOST_TLS_BYTES); far += WORD_BYTES)
    if (is_arena(arenas, peek(arenas->memory, thread_pointer + TLS_DIRECTION * far)))
      return TLS_DIRECTION * far;
  return 0;
}

/* A forked child keeps the caches of its parent's other threads, which nothing will use again. */
static void emit_orphan(void *caches, ListedThread thread) {
  if (thread.tid <= 0) emit_cache(caches, 0, thread.thread_pointer);
}

void tcaches_emit(const Arenas *arenas) {
  Caches caches = {arenas, arenas->memory, .chunks_left = MOST_CHUNKS};
  Scanner *scan = arenas->memory->scan;
  unsigned searches = 0;
  for (const Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++)
    if (thread->thread_pointer && !caches.offset && searches++ < SEARCHES)
      caches.offset = find_arena_offset(arenas, thread->thread_pointer);
  if (!caches.offset) return;
  for (const Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++)
    if (thread->thread_pointer) emit_cache(&caches, thread->inner_tid, thread->thread_pointer);
  if (scan_lists_chunks(scan)) descriptors_visit(arenas->memory, emit_orphan, &caches);
}
