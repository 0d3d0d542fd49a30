/* The arenas list their heaps, which are walked from header to header. A block with a mapping of
 * its own is in no list, so every other written page is probed for the header of one. */
#include "common/scan/atlas.h"

#include "common/scan/arenas.h"
#include "common/scan/output.h"
#include "common/scan/window.h"
#include "scan_cpu.h"

enum {
  IS_MAPPED = 2,      /* A flag of a size field. */
  ZONES_PER_HEAP = 3, /* Its header, its chunks, and what follows a fence. */
  MOST_MAPPED_ZONES = 1 << 18,
  PREFETCH_BYTES = 2048,
  FIRST_ALIGNED_OFFSET = 32,
  BYTES_PER_BITMAP_WORD = BITS_PER_WORD * GLIBC_ALIGNMENT,
};

typedef struct {
  Atlas *atlas;
  Window window;
  MallocHeap *heaps, *heaps_end; /* Those that are not walked yet, in order of address. */
  uint64_t done;                 /* All memory below this has been looked at. */
  uint64_t *free_bits;
  uint32_t *free_cells;
  size_t zone_capacity;
} Survey;

static void add_zone(Survey *survey, Zone zone) {
  Atlas *atlas = survey->atlas;
  if (zone.range.start >= zone.range.end) return;
  if (atlas->zone_count == survey->zone_capacity) {
    atlas->complete = false;
    return;
  }
  if (atlas->zone_count) {
    Range *last = &atlas->zones[atlas->zone_count - 1].range;
    last->end = smaller(last->end, zone.range.start);
    if (last->start >= last->end) atlas->zone_count--;
  }
  atlas->zones[atlas->zone_count++] = zone;
}

/* ---- Heaps ---------------------------------------------------------------------------------- */

static void add_large_chunk(Atlas *atlas, const Zone *heap, HeapChunk chunk) {
  atlas->large[atlas->large_count++] = chunk;
  for (uint32_t *cell = zone_cell(heap, chunk.range.start);
       cell <= zone_cell(heap, chunk.range.end - 1); cell++)
    if (!*cell) *cell = (uint32_t)atlas->large_count;
}

/* Each header says where the next is, so the CPU cannot fetch ahead by itself. */
static inline uint64_t size_field_at(const Window *window, uint64_t chunk) {
  const char *header = (const char *)window->words + (chunk - window->held.start);
  __builtin_prefetch(header + PREFETCH_BYTES);
  __builtin_prefetch(header + PREFETCH_BYTES + CACHE_LINE_BYTES);
  return window_word(window, chunk + GLIBC_SIZE_FIELD_BYTES);
}

/* Fills the tables of `heap`, whose chunks go on to `end`. Returns the last chunk, which is the top
 * or a fence, or 0 if the headers do not lead to one: the heap is corrupt, or is changing. */
static uint64_t walk_chunks(Survey *survey, const Zone *heap, uint64_t end) {
  Window *window = &survey->window;
  uint64_t first = heap->range.start - GLIBC_HEADER_BYTES;
  if (first >= end) return 0;
  for (uint64_t chunk = first, bytes = 0;; chunk += bytes) {
    if (!range_holds(window->held, chunk) && !window_move(window, chunk)) return 0;
    uint64_t field = size_field_at(window, chunk);
    uint64_t bit = (chunk - first) / GLIBC_ALIGNMENT;
    heap->starts[bit / BITS_PER_WORD] |= UINT64_C(1) << bit % BITS_PER_WORD;
    uint64_t block = chunk + GLIBC_HEADER_BYTES;
    if (bytes >= LARGE_CHUNK_BYTES)
      add_large_chunk(
          survey->atlas, heap,
          (HeapChunk){{block - bytes, block}, .is_free = !(field & GLIBC_PREVIOUS_IN_USE)});
    bytes = field & ~(uint64_t)GLIBC_CHUNK_FLAGS;
    if (bytes % GLIBC_ALIGNMENT || field & IS_MAPPED || bytes > end - chunk) return 0;
    if (bytes == end - chunk || bytes == GLIBC_FENCE_BYTES) return chunk;
    if (!bytes) return chunk + GLIBC_FENCE_BYTES == end ? chunk : 0;
  }
}

static size_t cell_count(Range range) { return (range.end - range.start) / CELL_BYTES + 1; }

static size_t bitmap_words(Range range) {
  return (range.end - range.start) / BYTES_PER_BITMAP_WORD + 1;
}

static void map_heap(Survey *survey, const MallocHeap *heap) {
  size_t large_before = survey->atlas->large_count;
  Zone blocks = {{.start = heap->first_chunk + GLIBC_HEADER_BYTES},
                 ZONE_HEAP,
                 survey->free_bits,
                 survey->free_cells};
  survey->free_cells += cell_count(heap->range);
  survey->free_bits += bitmap_words(heap->range);
  survey->done = heap->range.end;
  uint64_t last = walk_chunks(survey, &blocks, heap->range.end);
  if (!last) {
    survey->atlas->large_count = large_before;
    add_zone(survey, (Zone){heap->range, .kind = ZONE_UNKNOWN});
    return;
  }
  uint64_t last_bytes = window_word(&survey->window, last + GLIBC_SIZE_FIELD_BYTES);
  blocks.range.end = last + GLIBC_HEADER_BYTES;
  add_zone(survey, (Zone){{heap->range.start, heap->first_chunk}, .kind = ZONE_UNKNOWN});
  add_zone(survey, blocks);
  /* After a fence comes what the program took with sbrk(), and then more chunks. */
  if (last_bytes < GLIBC_SMALLEST_CHUNK)
    add_zone(survey, (Zone){{blocks.range.end, heap->range.end}, .kind = ZONE_UNKNOWN});
}

/* ---- Mapped blocks -------------------------------------------------------------------------- */

/* The scanner's buffers hold copies of pages. */
static bool is_own(const Scanner *scan, uint64_t address) {
  for (const Range *own = scan->own; own < scan->own + scan->own_count; own++)
    if (range_holds(*own, address)) return true;
  return false;
}

/* Such a header says how far it is from both ends of its mapping. From glibc 2.43 the chunk ends
 * 16 bytes short, and bit 0 of the first word is a flag. */
static bool probe_header(Survey *survey, uint64_t chunk) {
  uint64_t field = window_word(&survey->window, chunk + GLIBC_SIZE_FIELD_BYTES);
  if (field % GLIBC_ALIGNMENT != IS_MAPPED) return false;
  uint64_t lead = window_word(&survey->window, chunk) & ~UINT64_C(1);
  uint64_t end = chunk + field - IS_MAPPED;
  if (end % SCAN_PAGE_BYTES) end += GLIBC_HEADER_BYTES;
  if (lead > chunk || (chunk - lead) % SCAN_PAGE_BYTES || end % SCAN_PAGE_BYTES || end <= chunk ||
      !mapping_at(survey->window.scan, end - 1) || is_own(survey->window.scan, chunk))
    return false;
  /* Data in a block can look like a header. The rest of that block must stay in a zone. */
  const Atlas *atlas = survey->atlas;
  if (atlas->zone_count) end = larger(end, atlas->zones[atlas->zone_count - 1].range.end);
  add_zone(survey, (Zone){{chunk + GLIBC_HEADER_BYTES, end}, .kind = ZONE_BLOCK});
  return true;
}

/* An aligned block has a second header, before a power of two within the page or before its end. */
static void probe_page(Survey *survey, uint64_t page) {
  if (probe_header(survey, page))
    for (uint64_t offset = FIRST_ALIGNED_OFFSET; offset < SCAN_PAGE_BYTES; offset *= 2)
      probe_header(survey, page + offset - GLIBC_HEADER_BYTES);
  probe_header(survey, page + SCAN_PAGE_BYTES - GLIBC_HEADER_BYTES);
}

static bool is_in_last_zone(const Atlas *atlas, uint64_t address) {
  return atlas->zone_count && address < atlas->zones[atlas->zone_count - 1].range.end;
}

/* The handle of a thread is the address of its descriptor, on the last page of its stack. Whether
 * the program still has that of an ended thread tells whether it can yet be joined. */
static void probe_for_ended_thread(Survey *survey, uint64_t page) {
  const Window *window = &survey->window;
  for (uint64_t at = page; at + DESCRIPTOR_TID_OFFSET < page + SCAN_PAGE_BYTES;
       at += CACHE_LINE_BYTES)
    if (window_word(window, at) == at && window_word(window, at + DESCRIPTOR_SELF_OFFSET) == at &&
        !(uint32_t)window_word(window, at + DESCRIPTOR_TID_OFFSET) &&
        !is_in_last_zone(survey->atlas, at))
      add_zone(survey, (Zone){{at, at + WORD_BYTES}, .kind = ZONE_UNKNOWN});
}

static void survey_mapping(Survey *survey, const Mapping *mapping) {
  if (!mapping->written || mapping->flags & MAPPING_SHARED) return;
  if (mapping->opaque) survey->atlas->complete = false;
  uint64_t met = 0;
  survey->done = larger(survey->done, mapping->start);
  while (survey->done < mapping->end && met < mapping->occupied && !mapping->opaque) {
    uint64_t page = survey->done;
    survey->done += SCAN_PAGE_BYTES;
    if (survey->heaps < survey->heaps_end && survey->heaps->range.start < survey->done) {
      if (survey->heaps->range.start >= page)
        map_heap(survey, survey->heaps);
      else
        survey->atlas->complete = false;
      survey->heaps++;
      continue;
    }
    if (window_move(&survey->window, page)) {
      probe_page(survey, page);
      if (survey->done == mapping->end) probe_for_ended_thread(survey, page);
    }
    PageState state = window_state(&survey->window, page);
    if (state == PAGE_RESIDENT || state == PAGE_SWAPPED) met += SCAN_PAGE_BYTES;
  }
}

/* ---- The whole ------------------------------------------------------------------------------ */

typedef struct {
  size_t heaps, bitmap_words, cells, large_chunks;
} Needs;

static void count_heap(void *context, MallocHeap heap) {
  Needs *needs = context;
  needs->heaps++;
  needs->bitmap_words += bitmap_words(heap.range);
  needs->cells += cell_count(heap.range);
  needs->large_chunks += (heap.range.end - heap.range.start) / LARGE_CHUNK_BYTES;
}

typedef struct {
  MallocHeap *heaps;
  Needs room, used;
} HeapList;

/* A thread that could not be stopped may have added a heap since they were counted. */
static bool fits(Needs used, Needs room) {
  return used.heaps <= room.heaps && used.bitmap_words <= room.bitmap_words &&
         used.cells <= room.cells && used.large_chunks <= room.large_chunks;
}

static void list_heap(void *context, MallocHeap heap) {
  HeapList *list = context;
  count_heap(&list->used, heap);
  if (!fits(list->used, list->room)) return;
  MallocHeap *place = list->heaps + list->used.heaps - 1;
  for (; place > list->heaps && place[-1].range.start > heap.range.start; place--)
    *place = place[-1];
  *place = heap;
}

static size_t most_zones(const Scanner *scan, size_t heaps) {
  uint64_t pages = 0;
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].written) pages += scan->mappings[i].occupied / SCAN_PAGE_BYTES;
  return heaps * ZONES_PER_HEAP + smaller(pages, MOST_MAPPED_ZONES);
}

/* Its memory is mapped after smaps was read, so the scan does not see it. */
static bool prepare(Scanner *scan, Survey *survey) {
  Atlas *atlas = &scan->atlas;
  Peek memory = {.scan = scan};
  Arenas arenas;
  HeapList list = {0};
  if (!arenas_find(&memory, &arenas)) return false;
  arenas_visit_heaps(&arenas, count_heap, &list.room);
  survey->zone_capacity = most_zones(scan, list.room.heaps);
  atlas->bytes = list.room.heaps * sizeof(MallocHeap) + list.room.bitmap_words * sizeof(uint64_t) +
                 list.room.large_chunks * sizeof(HeapChunk) + survey->zone_capacity * sizeof(Zone) +
                 list.room.cells * sizeof(uint32_t);
  atlas->memory = list.heaps = sys_map_anonymous(atlas->bytes);
  if (!atlas->memory) return false;
  survey->free_bits = (uint64_t *)(list.heaps + list.room.heaps);
  atlas->large = (HeapChunk *)(survey->free_bits + list.room.bitmap_words);
  atlas->zones = (Zone *)(atlas->large + list.room.large_chunks);
  survey->free_cells = (uint32_t *)(atlas->zones + survey->zone_capacity);

  bool all_listed = arenas_visit_heaps(&arenas, list_heap, &list);
  if (!fits(list.used, list.room)) return false;
  survey->heaps = list.heaps;
  survey->heaps_end = list.heaps + list.used.heaps;
  atlas->complete = all_listed;
  return true;
}

static void emit_targets(Scanner *scan) {
  const Atlas *atlas = &scan->atlas;
  for (const Zone *zone = atlas->zones; zone < atlas->zones + atlas->zone_count; zone++)
    scan_emit(scan, SCAN_RECORD_TARGET,
              FIELDS(NUMBER(zone->range.start), NUMBER(zone->range.end - zone->range.start)));
}

/* What looked like one may be data in a heap that was not found, with other blocks after it. */
static void forget_mapped_blocks(Atlas *atlas) {
  for (Zone *zone = atlas->zones; zone < atlas->zones + atlas->zone_count; zone++)
    if (zone->kind == ZONE_BLOCK) zone->kind = ZONE_UNKNOWN;
}

void atlas_make(Scanner *scan) {
  Atlas *atlas = &scan->atlas;
  Survey survey = {.atlas = atlas, .window = {.scan = scan}};
  /* A block that realloc has freed counts as live until the call returns. */
  if (!(scan->request->head->process_flags & PROCESS_GLIBC_MALLOC) || scan->block_is_moving ||
      !prepare(scan, &survey))
    return;
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].flags & MAPPING_TARGET) survey_mapping(&survey, &scan->mappings[i]);
  atlas->complete &= survey.heaps == survey.heaps_end && atlas->zone_count;
  if (atlas->complete)
    emit_targets(scan);
  else
    forget_mapped_blocks(atlas);
}

void atlas_release(Scanner *scan) {
  if (scan->atlas.memory) sys(munmap, scan->atlas.memory, scan->atlas.bytes);
}
