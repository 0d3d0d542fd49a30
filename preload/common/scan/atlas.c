/* The arenas list their heaps, which are walked from header to header. A block with a mapping of
 * its own is in no list, so every other written page is probed for the header of one. */
#include "common/scan/atlas.h"

#include "common/scan/arenas.h"
#include "common/scan/output.h"
#include "common/scan/python.h"
#include "common/scan/stacks.h"
#include "common/scan/stripes.h"
#include "common/scan/window.h"
#include "scan_cpu.h"

enum {
  IS_MAPPED = 2,      /* A flag of a size field. */
  AREAS_PER_HEAP = 3, /* Its header, its chunks, and what follows a fence. */
  MOST_MAPPED_AREAS = 1 << 18,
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
  uint64_t *free_unused_bits; /* NULL unless chunks are listed. */
  uint32_t *free_cells;
  size_t area_capacity;
} AtlasBuilder;

static void add_area(AtlasBuilder *builder, Area area) {
  Atlas *atlas = builder->atlas;
  if (area.range.start >= area.range.end) return;
  if (atlas->area_count == builder->area_capacity) {
    atlas->complete = false;
    return;
  }
  if (atlas->area_count) {
    AddressRange *last = &atlas->areas[atlas->area_count - 1].range;
    last->end = smaller(last->end, area.range.start);
    if (last->start >= last->end) atlas->area_count--;
  }
  atlas->areas[atlas->area_count++] = area;
}

/* ---- Heaps ---------------------------------------------------------------------------------- */

static void add_large_chunk(Atlas *atlas, const Area *heap, HeapChunk chunk) {
  atlas->large[atlas->large_count++] = chunk;
  for (uint32_t *cell = area_cell(heap, chunk.range.start);
       cell <= area_cell(heap, chunk.range.end - 1); cell++)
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
static uint64_t walk_chunks(AtlasBuilder *builder, const Area *heap, uint64_t end) {
  Window *window = &builder->window;
  uint64_t first = heap->range.start - GLIBC_HEADER_BYTES;
  if (first >= end) return 0;
  for (uint64_t chunk = first, bytes = 0;; chunk += bytes) {
    if (!address_in(window->held, chunk) && !window_move(window, chunk)) return 0;
    uint64_t field = size_field_at(window, chunk);
    uint64_t block = chunk + GLIBC_HEADER_BYTES;
    area_set_bit(heap, heap->starts, block);
    if (heap->unused && bytes && !(field & GLIBC_PREVIOUS_IN_USE))
      area_set_bit(heap, heap->unused, block - bytes);
    if (bytes >= LARGE_CHUNK_BYTES)
      add_large_chunk(
          builder->atlas, heap,
          (HeapChunk){{block - bytes, block}, .is_free = !(field & GLIBC_PREVIOUS_IN_USE)});
    bytes = field & ~(uint64_t)GLIBC_CHUNK_FLAGS;
    if (bytes % GLIBC_ALIGNMENT || field & IS_MAPPED || bytes > end - chunk) return 0;
    if (bytes == end - chunk || bytes == GLIBC_FENCE_BYTES) return chunk;
    if (!bytes) return chunk + GLIBC_FENCE_BYTES == end ? chunk : 0;
  }
}

static size_t cell_count(AddressRange range) { return (range.end - range.start) / CELL_BYTES + 1; }

static size_t bitmap_words(AddressRange range) {
  return (range.end - range.start) / BYTES_PER_BITMAP_WORD + 1;
}

static void map_heap(AtlasBuilder *builder, const MallocHeap *heap) {
  size_t large_before = builder->atlas->large_count;
  Area blocks = {{.start = heap->first_chunk + GLIBC_HEADER_BYTES},
                 AREA_HEAP,
                 builder->free_bits,
                 builder->free_cells,
                 builder->free_unused_bits};
  if (blocks.unused) builder->free_unused_bits += bitmap_words(heap->range);
  builder->free_cells += cell_count(heap->range);
  builder->free_bits += bitmap_words(heap->range);
  builder->done = heap->range.end;
  uint64_t last = walk_chunks(builder, &blocks, heap->range.end);
  if (!last) {
    builder->atlas->large_count = large_before;
    builder->atlas->has_gaps = true;
    add_area(builder, (Area){heap->range, .kind = AREA_UNKNOWN});
    return;
  }
  uint64_t last_bytes = window_word(&builder->window, last + GLIBC_SIZE_FIELD_BYTES);
  blocks.range.end = last + GLIBC_HEADER_BYTES;
  add_area(builder, (Area){{heap->range.start, heap->first_chunk}, .kind = AREA_UNKNOWN});
  add_area(builder, blocks);
  /* After a fence comes what the program took with sbrk(), and then more chunks. */
  if (last_bytes >= GLIBC_SMALLEST_CHUNK) return;
  add_area(builder, (Area){{blocks.range.end, heap->range.end}, .kind = AREA_UNKNOWN});
  builder->atlas->has_gaps |= heap->range.end - blocks.range.end > GLIBC_SMALLEST_CHUNK;
}

/* ---- Mapped blocks -------------------------------------------------------------------------- */

/* The scanner's buffers hold copies of pages. */
static bool is_own(const Scanner *scan, uint64_t address) {
  for (const AddressRange *own = scan->own; own < scan->own + scan->own_count; own++)
    if (address_in(*own, address)) return true;
  return false;
}

/* Such a header says how far it is from both ends of its mapping. From glibc 2.43 the chunk ends
 * 16 bytes short, and bit 0 of the first word is a flag. */
static bool probe_header(AtlasBuilder *builder, uint64_t chunk) {
  uint64_t field = window_word(&builder->window, chunk + GLIBC_SIZE_FIELD_BYTES);
  if (field % GLIBC_ALIGNMENT != IS_MAPPED) return false;
  uint64_t lead = window_word(&builder->window, chunk) & ~UINT64_C(1);
  uint64_t end = chunk + field - IS_MAPPED;
  if (end % SCAN_PAGE_BYTES) end += GLIBC_HEADER_BYTES;
  if (lead > chunk || (chunk - lead) % SCAN_PAGE_BYTES || end % SCAN_PAGE_BYTES || end <= chunk ||
      !mapping_at(builder->window.scan, end - 1) || is_own(builder->window.scan, chunk))
    return false;
  /* Data in a block can look like a header. The rest of that block must stay in an area. */
  const Atlas *atlas = builder->atlas;
  if (atlas->area_count) end = larger(end, atlas->areas[atlas->area_count - 1].range.end);
  add_area(builder, (Area){{chunk + GLIBC_HEADER_BYTES, end}, .kind = AREA_BLOCK});
  return true;
}

/* An aligned block has a second header, before a power of two within the page or before its end. */
static void probe_page(AtlasBuilder *builder, uint64_t page) {
  if (probe_header(builder, page))
    for (uint64_t offset = FIRST_ALIGNED_OFFSET; offset < SCAN_PAGE_BYTES; offset *= 2)
      probe_header(builder, page + offset - GLIBC_HEADER_BYTES);
  probe_header(builder, page + SCAN_PAGE_BYTES - GLIBC_HEADER_BYTES);
}

static bool is_in_last_area(const Atlas *atlas, uint64_t address) {
  return atlas->area_count && address < atlas->areas[atlas->area_count - 1].range.end;
}

static bool has_ended(Window *window, uint64_t descriptor) {
  uint64_t tid = descriptor + DESCRIPTOR_TID_OFFSET;
  uint64_t futex = descriptor + DESCRIPTOR_FUTEX_OFFSET;
  return window_move(window, tid) && !(uint32_t)window_word(window, tid) &&
         window_move(window, futex) && window_word(window, futex) == (uint64_t)ROBUST_FUTEX_OFFSET;
}

/* The handle of a thread is the address of its descriptor, near the top of its stack. Whether the
 * program still has that of an ended thread tells whether it can yet be joined. It may be on any
 * page, since from glibc 2.42 neighbouring stacks share a mapping. */
static void probe_for_ended_thread(AtlasBuilder *builder, uint64_t page) {
  Window *window = &builder->window;
  for (uint64_t self = page + DESCRIPTOR_SELF_OFFSET % DESCRIPTOR_ALIGNMENT;
       self < page + SCAN_PAGE_BYTES; self += DESCRIPTOR_ALIGNMENT) {
    uint64_t at = self - DESCRIPTOR_SELF_OFFSET;
    if (window_word(window, self) != at + DESCRIPTOR_SELF_TARGET) continue;
    if (has_ended(window, at) && !is_in_last_area(builder->atlas, at))
      add_area(builder, (Area){{at, at + WORD_BYTES}, .kind = AREA_UNKNOWN});
    if (!window_move(window, page)) return;
  }
}

/* Returns whether the page is pymalloc's, whose blocks have no headers. */
static bool add_page_of_objects(AtlasBuilder *builder, uint64_t page) {
  Peek memory = {.scan = builder->window.scan};
  bool is_arena = python_page_is_arena(&memory, page);
  if (memory.page) builder->window = (Window){.scan = memory.scan};
  if (!is_arena) return false;
  Atlas *atlas = builder->atlas;
  size_t last = atlas->area_count - 1;
  if (atlas->area_count && atlas->areas[last].kind == AREA_UNKNOWN &&
      atlas->areas[last].range.end == page)
    atlas->areas[last].range.end += SCAN_PAGE_BYTES;
  else
    add_area(builder, (Area){{page, page + SCAN_PAGE_BYTES}, .kind = AREA_UNKNOWN});
  return true;
}

static void add_mapping(AtlasBuilder *builder, const Mapping *mapping) {
  if (!mapping->written || mapping->flags & MAPPING_SHARED) return;
  if (mapping->opaque) builder->atlas->complete = false;
  uint64_t met = 0;
  builder->done = larger(builder->done, mapping->start);
  while (builder->done < mapping->end && met < mapping->occupied && !mapping->opaque) {
    uint64_t page = builder->done;
    builder->done += SCAN_PAGE_BYTES;
    if (builder->heaps < builder->heaps_end && builder->heaps->range.start < builder->done) {
      if (builder->heaps->range.start >= page)
        map_heap(builder, builder->heaps);
      else
        builder->atlas->complete = false;
      builder->heaps++;
      continue;
    }
    bool has_objects = add_page_of_objects(builder, page);
    if (window_move(&builder->window, page) && !has_objects) {
      probe_page(builder, page);
      probe_for_ended_thread(builder, page);
    }
    PageState state = window_state(&builder->window, page);
    if (state == PAGE_RESIDENT || state == PAGE_SWAPPED) met += SCAN_PAGE_BYTES;
    builder->done =
        stripes_skip_untouched(builder->window.scan, (AddressRange){builder->done, mapping->end});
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

static size_t most_areas(const Scanner *scan, size_t heaps) {
  uint64_t pages = 0;
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].written) pages += scan->mappings[i].occupied / SCAN_PAGE_BYTES;
  return heaps * AREAS_PER_HEAP + smaller(pages, MOST_MAPPED_AREAS);
}

/* Its memory is mapped after smaps was read, so the scan does not see it. */
static bool prepare(Scanner *scan, AtlasBuilder *builder) {
  Atlas *atlas = &scan->atlas;
  Peek memory = {.scan = scan};
  Arenas arenas;
  HeapList list = {0};
  if (!arenas_find(&memory, &arenas)) return false;
  arenas_visit_heaps(&arenas, count_heap, &list.room);
  builder->area_capacity = most_areas(scan, list.room.heaps);
  size_t words = list.room.bitmap_words * (scan_lists_chunks(scan) ? 2 : 1);
  atlas->bytes = list.room.heaps * sizeof(MallocHeap) + words * sizeof(uint64_t) +
                 list.room.large_chunks * sizeof(HeapChunk) +
                 builder->area_capacity * sizeof(Area) + list.room.cells * sizeof(uint32_t);
  atlas->memory = list.heaps = sys_map_anonymous(atlas->bytes);
  if (!atlas->memory) return false;
  builder->free_bits = (uint64_t *)(list.heaps + list.room.heaps);
  if (scan_lists_chunks(scan))
    builder->free_unused_bits = builder->free_bits + list.room.bitmap_words;
  atlas->large = (HeapChunk *)(builder->free_bits + words);
  atlas->areas = (Area *)(atlas->large + list.room.large_chunks);
  builder->free_cells = (uint32_t *)(atlas->areas + builder->area_capacity);

  bool all_listed = arenas_visit_heaps(&arenas, list_heap, &list);
  if (!fits(list.used, list.room)) return false;
  builder->heaps = list.heaps;
  builder->heaps_end = list.heaps + list.used.heaps;
  atlas->complete = all_listed;
  return true;
}

static void emit_targets(Scanner *scan) {
  const Atlas *atlas = &scan->atlas;
  for (const Area *area = atlas->areas; area < atlas->areas + atlas->area_count; area++)
    scan_emit(scan, SCAN_RECORD_TARGET,
              FIELDS(NUMBER(area->range.start), NUMBER(area->range.end - area->range.start)));
}

/* What looked like one may be data in a heap that was not found, with other blocks after it. */
static void forget_mapped_blocks(Atlas *atlas) {
  for (Area *area = atlas->areas; area < atlas->areas + atlas->area_count; area++)
    if (area->kind == AREA_BLOCK) area->kind = AREA_UNKNOWN;
}

void atlas_make(Scanner *scan) {
  Atlas *atlas = &scan->atlas;
  AtlasBuilder builder = {.atlas = atlas, .window = {.scan = scan}};
  /* A block that realloc has freed counts as live until the call returns. */
  if (!(scan->request->head->process_flags & PROCESS_GLIBC_MALLOC) || scan->block_is_moving ||
      !prepare(scan, &builder))
    return;
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (scan->mappings[i].flags & MAPPING_TARGET) add_mapping(&builder, &scan->mappings[i]);
  atlas->complete &= builder.heaps == builder.heaps_end && atlas->area_count;
  if (atlas->complete)
    emit_targets(scan);
  else
    forget_mapped_blocks(atlas);
}

void atlas_release(Scanner *scan) {
  if (scan->atlas.memory) sys(munmap, scan->atlas.memory, scan->atlas.bytes);
}
