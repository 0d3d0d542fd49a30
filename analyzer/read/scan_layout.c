#include "read/scan_layout.h"

#include "read/records.h"

#include <string.h>

static GArray *new_array(size_t element_bytes, GDestroyNotify clear) {
  GArray *array = g_array_new(FALSE, FALSE, (guint)element_bytes);
  g_array_set_clear_func(array, clear);
  return array;
}

static void clear_mapping(void *mapping) { g_free(((ScanMapping *)mapping)->name); }

static void clear_thread(void *element) {
  ScanThread *thread = element;
  g_free(thread->name);
  g_array_unref(thread->registers);
}

/* Appends an element that begins with its range. False if that is empty or out of order. */
static bool append_range(GArray *ranges, const void *element) {
  const AddressRange *range = element;
  bool in_order = ranges_first_above(ranges, range->start) == ranges->len;
  g_array_append_vals(ranges, element, 1);
  return in_order && range->start < range->end;
}

static AddressRange field_range(Cursor *payload) {
  uint64_t start = field_number(payload);
  return (AddressRange){start, start + field_number(payload)};
}

static bool read_mapping(ScanLayout *layout, Cursor *payload) {
  ScanMapping mapping = {.range = field_range(payload)};
  mapping.flags = (uint32_t)field_number(payload);
  mapping.file_offset = field_number(payload);
  mapping.resident_bytes = field_number(payload);
  mapping.anonymous_bytes = field_number(payload);
  mapping.swapped_bytes = field_number(payload);
  mapping.huge_bytes = field_number(payload);
  mapping.lazily_freed_bytes = field_number(payload);
  mapping.name = field_string(payload);
  return append_range(layout->mappings, &mapping);
}

static bool read_stack(ScanLayout *layout, Cursor *payload) {
  ScanStack stack = {.range.start = field_number(payload)};
  stack.range.end = field_number(payload);
  stack.descriptor = field_number(payload);
  stack.use = (StackUse)field_number(payload);
  stack.tid = (uint32_t)field_number(payload);
  stack.has_exited = field_number(payload);
  g_array_append_val(layout->stacks, stack);
  return address_in(stack.range, stack.descriptor);
}

static void note_found(ScanLayout *layout, AddressRange range) {
  layout->unfound_bytes -= MIN(layout->unfound_bytes, range.end - range.start);
}

static bool read_malloc_settings(ScanLayout *layout, Cursor *payload) {
  enum { FIELDS_BEFORE_START = 5 };
  for (int i = 0; i < FIELDS_BEFORE_START; i++) field_number(payload);
  layout->main_heap.start = layout->main_heap.end = field_number(payload);
  return true;
}

/* The first is the main arena, whose memory is "[heap]" and the heaps that follow this record. */
static bool read_arena(ScanLayout *layout, Cursor *payload) {
  if (layout->arena_count++) return true;
  field_number(payload); /* Its address. */
  field_number(payload); /* Its top. */
  layout->unfound_bytes = field_number(payload);
  if (layout->main_heap.start) layout->main_heap.end += layout->unfound_bytes;
  for (guint i = 0; i < layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(layout->mappings, ScanMapping, i);
    if (strcmp(mapping->name, "[heap]") == 0) note_found(layout, mapping->range);
  }
  return true;
}

static bool read_arena_heap(ScanLayout *layout, Cursor *payload) {
  AddressRange range = field_range(payload);
  g_array_append_val(layout->arena_heaps, range);
  if (layout->arena_count == 1) note_found(layout, range);
  return true;
}

static bool read_address(GArray *addresses, Cursor *payload) {
  g_array_append_val(addresses, (uint64_t){field_number(payload)});
  return true;
}

static bool read_pages(ScanLayout *layout, Cursor *payload) {
  PageRun run = {.range.end = field_number(payload)};
  Cursor runs = field_bytes(payload);
  while (cursor_left(&runs) && !runs.failed) {
    uint64_t code = cursor_varint(&runs);
    run.range.start = run.range.end;
    run.range.end += (code >> PAGE_STATE_BITS) * SCAN_PAGE_BYTES;
    run.state = (PageState)(code % (1 << PAGE_STATE_BITS));
    if (run.state == PAGE_ABSENT) continue;
    const ScanMapping *mapping = ranges_find(layout->mappings, run.range.start, NULL);
    if (!mapping || run.range.end > mapping->range.end || !append_range(layout->pages, &run))
      return false;
  }
  return !runs.failed;
}

static bool read_words(GArray *words, Cursor *payload) {
  Cursor bytes = field_bytes(payload);
  g_array_append_vals(words, bytes.at, cursor_left(&bytes) / sizeof(uint64_t));
  return true;
}

static bool read_thread(ScanLayout *layout, Cursor *payload) {
  ScanThread thread = {.tid = (uint32_t)field_number(payload)};
  thread.name = field_string(payload);
  uint64_t view = field_number(payload);
  thread.view = (ThreadView)MIN(view, THREAD_RUNNING);
  thread.lowest_live = field_number(payload);
  thread.thread_pointer = field_number(payload);
  thread.registers = new_array(sizeof(uint64_t), NULL);
  read_words(thread.registers, payload);
  thread.sleeps = field_number(payload);
  thread.stack_start = field_number(payload);
  AddressRange dead = {thread.stack_start, thread.lowest_live};
  if (dead.start && dead.start < dead.end) g_array_append_val(layout->dead_frames, dead);
  g_array_append_val(layout->threads, thread);
  return true;
}

static bool read_end(ScanLayout *layout, Cursor *payload) {
  layout->doubts = (uint32_t)field_number(payload);
  layout->hindrance = (Hindrance)field_number(payload);
  layout->bytes_read = field_number(payload);
  layout->nanoseconds = field_number(payload);
  return true;
}

static bool read_own_region(ScanLayout *layout, Cursor *payload) {
  AddressRange range = field_range(payload);
  g_array_append_val(layout->own_regions, range);
  return range.start < range.end;
}

static bool read_range(GArray *ranges, Cursor *payload) {
  AddressRange range = field_range(payload);
  return append_range(ranges, &range);
}

static bool read_record(ScanLayout *layout, Record *record) {
  switch (record->type) {
  case SCAN_RECORD_MAPPING: return read_mapping(layout, &record->payload);
  case SCAN_RECORD_OWN_REGION: return read_own_region(layout, &record->payload);
  case SCAN_RECORD_STACK: return read_stack(layout, &record->payload);
  case SCAN_RECORD_PAGES: return read_pages(layout, &record->payload);
  case SCAN_RECORD_UNREAD: return read_range(layout->unread, &record->payload);
  case SCAN_RECORD_TARGET: return read_range(layout->targets, &record->payload);
  case SCAN_RECORD_INHERITED: return read_range(layout->inherited, &record->payload);
  case SCAN_RECORD_THREAD: return read_thread(layout, &record->payload);
  case SCAN_RECORD_EPOLL: return read_words(layout->epoll_pointers, &record->payload);
  case SCAN_RECORD_UNKNOWN_STACKS: layout->unknown_stacks = true; return true;
  case SCAN_RECORD_MALLOC_SETTINGS: return read_malloc_settings(layout, &record->payload);
  case SCAN_RECORD_ARENA: return read_arena(layout, &record->payload);
  case SCAN_RECORD_ARENA_HEAP: return read_arena_heap(layout, &record->payload);
  case SCAN_RECORD_STREAM: return read_address(layout->streams, &record->payload);
  case SCAN_RECORD_THREAD_VECTOR: return read_address(layout->thread_vectors, &record->payload);
  case SCAN_RECORD_VTABLE: return scan_objects_read_vtable(&layout->objects, &record->payload);
  case SCAN_RECORD_OBJECTS: return scan_objects_read(&layout->objects, &record->payload);
  case SCAN_RECORD_END: return read_end(layout, &record->payload);
  default: return true;
  }
}

/* Shared pages that the mapping's figures have no room for are the kernel's page of zeros. */
static void settle_shared_pages(ScanLayout *layout) {
  GArray *settled = new_array(sizeof(PageRun), NULL);
  const ScanMapping *mapping = NULL;
  uint64_t room = 0;
  for (guint i = 0; i < layout->pages->len; i++) {
    PageRun run = g_array_index(layout->pages, PageRun, i);
    if (!mapping || run.range.start >= mapping->range.end) {
      mapping = ranges_find(layout->mappings, run.range.start, NULL);
      room = mapping->resident_bytes;
      room -= MIN(scan_bytes_in_state(layout, mapping->range, PAGE_RESIDENT), room);
    }
    if (run.state == PAGE_SHARED) {
      uint64_t bytes = MIN(run.range.end - run.range.start, room);
      room -= bytes;
      run = (PageRun){{run.range.start, run.range.start + bytes}, PAGE_RESIDENT};
    }
    if (run.range.end > run.range.start) g_array_append_val(settled, run);
  }
  g_array_unref(layout->pages);
  layout->pages = settled;
}

static void add_target_mappings(ScanLayout *layout) {
  for (guint i = 0; i < layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(layout->mappings, ScanMapping, i);
    if (mapping->flags & MAPPING_TARGET) g_array_append_val(layout->targets, mapping->range);
  }
}

/* A trace that was written from outside a container has another pid than the threads' own. */
static void add_main_stack(ScanLayout *layout, const ImageHeader *header) {
  uint32_t pid = header->flags & PROCESS_ONLY_SCANNED && layout->threads->len
                     ? g_array_index(layout->threads, ScanThread, 0).tid
                     : header->pid;
  for (guint i = 0; i < layout->mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(layout->mappings, ScanMapping, i);
    ScanStack stack = {.range = mapping->range, .tid = pid};
    if (strcmp(mapping->name, "[stack]") == 0) g_array_append_val(layout->stacks, stack);
  }
}

/* Sorts them. A thread's stack may be an array in a frame of another's, and is then part of that.
 */
static void drop_inner_ranges(GArray *ranges) {
  ranges_sort(ranges);
  guint bytes = g_array_get_element_size(ranges);
  guint kept = 0;
  uint64_t end = 0;
  for (guint i = 0; i < ranges->len; i++) {
    const AddressRange *range = (const void *)(ranges->data + (size_t)i * bytes);
    if (range->start < end || range->end <= range->start) continue;
    end = range->end;
    memmove(ranges->data + (size_t)kept++ * bytes, range, bytes);
  }
  g_array_set_size(ranges, kept);
}

static void match_threads_to_stacks(ScanLayout *layout) {
  for (guint i = 0; i < layout->threads->len; i++) {
    const ScanThread *thread = &g_array_index(layout->threads, ScanThread, i);
    ScanStack *stack = (ScanStack *)ranges_find(layout->stacks, thread->lowest_live, NULL);
    if (!stack) continue;
    stack->use = STACK_IN_USE;
    /* Another thread's stack may be an array in a frame of this one's. */
    if (stack->tid == thread->tid) stack->thread = thread;
  }
}

static bool read_records(ScanLayout *layout, const Image *image, const ScanInfo *info) {
  g_autoptr(RecordReader) reader = record_reader_new(image, info->stream);
  for (Record record = {0}; record.type != SCAN_RECORD_END;)
    if (!record_reader_next(reader, &record) || !read_record(layout, &record) ||
        record.payload.failed)
      return false;
  return true;
}

ScanLayout *scan_layout_read(const Image *image, const ScanInfo *info) {
  ScanLayout *layout = g_new0(ScanLayout, 1);
  layout->mappings = new_array(sizeof(ScanMapping), clear_mapping);
  layout->pages = new_array(sizeof(PageRun), NULL);
  layout->own_regions = new_array(sizeof(AddressRange), NULL);
  layout->stacks = new_array(sizeof(ScanStack), NULL);
  layout->dead_frames = new_array(sizeof(AddressRange), NULL);
  layout->arena_heaps = new_array(sizeof(AddressRange), NULL);
  layout->objects = scan_objects_new();
  layout->streams = new_array(sizeof(uint64_t), NULL);
  layout->thread_vectors = new_array(sizeof(uint64_t), NULL);
  layout->targets = new_array(sizeof(AddressRange), NULL);
  layout->inherited = new_array(sizeof(AddressRange), NULL);
  layout->unread = new_array(sizeof(AddressRange), NULL);
  layout->threads = new_array(sizeof(ScanThread), clear_thread);
  layout->epoll_pointers = new_array(sizeof(uint64_t), NULL);

  if (!read_records(layout, image, info)) {
    scan_layout_free(layout);
    return NULL;
  }
  layout->unknown_heaps = !layout->arena_count || layout->unfound_bytes;
  ranges_sort(layout->own_regions);
  ranges_sort(layout->dead_frames);
  if (!layout->targets->len) add_target_mappings(layout);
  settle_shared_pages(layout);
  add_main_stack(layout, &image->header);
  drop_inner_ranges(layout->stacks);
  drop_inner_ranges(layout->arena_heaps);
  match_threads_to_stacks(layout);
  return layout;
}

void scan_layout_free(ScanLayout *layout) {
  if (!layout) return;
  GArray *arrays[] = {layout->mappings,       layout->pages,       layout->own_regions,
                      layout->stacks,         layout->unread,      layout->threads,
                      layout->epoll_pointers, layout->dead_frames, layout->arena_heaps,
                      layout->targets,        layout->inherited,   layout->streams,
                      layout->thread_vectors};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  scan_objects_clear(&layout->objects);
  g_free(layout);
}

uint64_t scan_bytes_in_state(const ScanLayout *layout, AddressRange range, PageState state) {
  uint64_t bytes = 0;
  for (guint i = ranges_first_above(layout->pages, range.start); i < layout->pages->len; i++) {
    const PageRun *run = &g_array_index(layout->pages, PageRun, i);
    if (run->range.start >= range.end) break;
    if (run->state == state) bytes += range_bytes(range_overlap(run->range, range));
  }
  return bytes;
}
