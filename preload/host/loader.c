#include "host/loader.h"

#include "state/lock.h"
#include "state/old_glibc.h"
#include "state/sandbox.h"

/* Two runs of private fields in glibc's struct link_map. */
typedef struct {
  const ElfW(Phdr) * first;
  uintptr_t entry;
  uint16_t count;
} SegmentFields;

typedef struct {
  uintptr_t start, end;
} RangeFields;

enum { MOST_HANDLE_BYTES = 1024 }; /* The structure is larger in every release. */

/* The linker defines these for our own module. */
extern HIDDEN const ElfW(Ehdr) __ehdr_start; // NOLINT
extern HIDDEN const char _end[];             // NOLINT

static size_t segments_offset, range_offset; /* 0 if they were not found. */
static Lock list_lock;

static const void *field_at(const struct link_map *handle, size_t offset) {
  return (const char *)handle + offset;
}

static bool are_own_segments(const SegmentFields *fields) {
  return (uintptr_t)fields->first == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff &&
         fields->count == __ehdr_start.e_phnum;
}

static bool is_own_range(const RangeFields *fields) {
  return fields->start == (uintptr_t)&__ehdr_start && fields->end - (uintptr_t)_end < page_bytes();
}

/* The fields are found by their values in our own entry, so no layout is assumed. */
static void find_private_fields(void) {
  const struct link_map *own = _r_debug.r_map;
  while (own && own->l_ld != _DYNAMIC) own = own->l_next;
  for (size_t at = sizeof *own; own && at < MOST_HANDLE_BYTES; at += sizeof(uintptr_t)) {
    if (!segments_offset && are_own_segments(field_at(own, at))) segments_offset = at;
    if (segments_offset && !range_offset && is_own_range(field_at(own, at))) range_offset = at;
  }
}

bool loader_inspect(void) {
  find_private_fields();
  return _dl_find_object || range_offset;
}

static Span span_of(const struct link_map *handle) {
  const RangeFields *range = field_at(handle, range_offset);
  return (Span){range->start, range->end - range->start};
}

static const void *unwind_index_of(const struct link_map *handle) {
  const SegmentFields *segments = field_at(handle, segments_offset);
  for (const ElfW(Phdr) *at = segments->first; at < segments->first + segments->count; at++)
    if (at->p_type == PT_GNU_EH_FRAME) return (const void *)(handle->l_addr + at->p_vaddr);
  return NULL;
}

/* It looks into no module but the one that it finds: any other may be unmapped already. */
LoadedModule loader_search_list(uintptr_t address) {
  LoadedModule found = {0};
  if (!range_offset) return found;
  lock_take(&list_lock);
  struct link_map *handle = _r_debug.r_map;
  while (handle && !span_has(span_of(handle), address)) handle = handle->l_next;
  if (handle) found = (LoadedModule){handle, span_of(handle), unwind_index_of(handle)};
  lock_release(&list_lock);
  return found;
}

LoadedModule loader_module_at(uintptr_t address) {
  if (!_dl_find_object) return loader_search_list(address);
  struct dl_find_object object;
  if (_dl_find_object((void *)address, &object) != 0) return (LoadedModule){0};
  uintptr_t start = (uintptr_t)object.dlfo_map_start;
  return (LoadedModule){
      object.dlfo_link_map, {start, (uintptr_t)object.dlfo_map_end - start}, object.dlfo_eh_frame};
}

void loader_before_free(void) {
  if (_dl_find_object || sandbox_forbids_recording()) return; /* A lock makes system calls. */
  lock_take(&list_lock);
  lock_release(&list_lock);
}

void loader_after_fork(void) { list_lock = (Lock){0}; }
