#include "common/scan/memory.h"

#include "common/os/proc.h"
#include "common/os/sys.h"
#include "common/scan/stripes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

/* Bits of a pagemap entry. */
#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_SWAPPED (UINT64_C(1) << 62)
#define ENTRY_FILE (UINT64_C(1) << 61)
#define ENTRY_GUARD (UINT64_C(1) << 58)
#define ENTRY_EXCLUSIVE (UINT64_C(1) << 56)

/* A process that changed its user may not open its own pagemap and mem. It falls back on mincore(),
 * and on copying through a pipe, where a bad address is an error and no fault. */
int memory_open(Scanner *scan) {
  scan->pipe_fds[0] = scan->pipe_fds[1] = -1;
  scan->pagemap_fd = proc_open(scan->memory_directory, "pagemap");
  scan->memory_fd = proc_open(scan->memory_directory, "mem");
  if (!scan->request->caller && scan->pagemap_fd < 0) return scan->pagemap_fd;
  if (scan->memory_fd >= 0) return 0;
  if (!scan->request->caller) return scan->memory_fd;
  return (int)sys(pipe2, scan->pipe_fds, O_CLOEXEC | O_NONBLOCK);
}

void memory_close(Scanner *scan) {
  const int fds[] = {scan->pagemap_fd, scan->memory_fd, scan->pipe_fds[0], scan->pipe_fds[1]};
  for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
    if (fds[i] >= 0) sys(close, fds[i]);
}

static bool mincore_sees_absent_pages(void) {
  void *untouched = sys_map_anonymous(SCAN_PAGE_BYTES);
  if (!untouched) return true;
  uint8_t state = 0;
  long error = sys(mincore, untouched, SCAN_PAGE_BYTES, &state);
  sys(munmap, untouched, SCAN_PAGE_BYTES);
  return error || !(state & 1);
}

void memory_prepare(Scanner *scan) {
  scan->uses_stripes =
      scan->pagemap_fd < 0 && mincore_is_survivable() && !mincore_sees_absent_pages();
  if (scan->uses_stripes) stripes_prepare(scan);
}

/* Returns the bytes that it could copy, or a negative errno. */
static long copy(Scanner *scan, void *to, uint64_t address, size_t bytes) {
  if (scan->memory_fd >= 0) return sys(pread64, scan->memory_fd, to, bytes, address);
  long written = sys(write, scan->pipe_fds[1], address, bytes);
  return written > 0 ? sys(read, scan->pipe_fds[0], to, written) : written;
}

/* A program can put a guard (MADV_GUARD_INSTALL) on any page, and reading that faults. mincore()
 * calls it resident, and the pagemap of Linux 6.13 and 6.14 swapped. */
static bool is_guard(Scanner *scan, const Mapping *mapping, uint64_t page) {
  char byte;
  return (mapping->flags & (MAPPING_READABLE | MAPPING_KEYED)) == MAPPING_READABLE &&
         copy(scan, &byte, page, sizeof byte) < 0;
}

static PageState state_of(uint64_t entry) {
  if (entry & ENTRY_PRESENT)
    return entry & (ENTRY_EXCLUSIVE | ENTRY_FILE) ? PAGE_RESIDENT : PAGE_SHARED;
  return (entry & ENTRY_SWAPPED) && !(entry & ENTRY_GUARD) ? PAGE_SWAPPED : PAGE_ABSENT;
}

static bool ask_pagemap(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  uint64_t *entries = scan->page_entries;
  long bytes = (long)(pages * sizeof *entries);
  uint64_t offset = address / SCAN_PAGE_BYTES * sizeof *entries;
  if (sys(pread64, scan->pagemap_fd, entries, bytes, offset) != bytes) return false;
  uint64_t unchanged = mapping->flags & MAPPING_SHARED ? 0 : ENTRY_FILE;
  for (size_t i = 0; i < pages; i++) {
    PageState state = state_of(entries[i]);
    if (state == PAGE_SWAPPED && is_guard(scan, mapping, address + i * SCAN_PAGE_BYTES))
      state = PAGE_ABSENT;
    scan->page_states[i] = (uint8_t)state;
    entries[i] = state != PAGE_ABSENT && !(entries[i] & unchanged);
  }
  return true;
}

/* It cannot tell a swapped page from an absent one, so where there are any, both are read. */
static bool ask_mincore(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (!mincore_is_survivable()) return false;
  if (sys(mincore, address, pages * SCAN_PAGE_BYTES, scan->page_states) != 0) return false;
  for (size_t i = 0; i < pages; i++) {
    bool present = scan->page_states[i] & 1;
    bool wanted =
        (present || mapping->swapped) && !is_guard(scan, mapping, address + i * SCAN_PAGE_BYTES);
    scan->page_states[i] = present && wanted ? PAGE_SHARED : PAGE_ABSENT;
    scan->page_entries[i] = wanted;
  }
  return true;
}

static bool ask_stripes(Scanner *scan, uint64_t address, size_t pages) {
  for (size_t i = 0; i < pages; i++) {
    scan->page_entries[i] = stripes_touched(scan, address + i * SCAN_PAGE_BYTES);
    scan->page_states[i] = scan->page_entries[i] ? PAGE_RESIDENT : PAGE_ABSENT;
  }
  return true;
}

static bool ask_kernel(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (scan->pagemap_fd >= 0) return ask_pagemap(scan, mapping, address, pages);
  if (scan->uses_stripes) return ask_stripes(scan, address, pages);
  return ask_mincore(scan, mapping, address, pages);
}

void memory_page_states(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (ask_kernel(scan, mapping, address, pages)) return;
  memset(scan->page_states, PAGE_ABSENT, pages);
  for (size_t i = 0; i < pages; i++)
    scan->page_entries[i] = !is_guard(scan, mapping, address + i * SCAN_PAGE_BYTES);
}

/* Nobody can unmap it, another process cannot shrink it, and nothing forbids the access. */
static bool safe_in_place(const Scanner *scan, const Mapping *mapping) {
  uint32_t relevant = MAPPING_READABLE | MAPPING_SHARED | MAPPING_KEYED;
  bool states_known = scan->pagemap_fd >= 0 || !(mapping->swapped || mapping->flags & MAPPING_FILE);
  return scan->request->caller && scan->frozen && states_known &&
         (mapping->flags & relevant) == MAPPING_READABLE;
}

const uint64_t *memory_read(Scanner *scan, const Mapping *mapping, uint64_t address,
                            size_t *bytes) {
  if (safe_in_place(scan, mapping)) return (const uint64_t *)address;
  long got = copy(scan, scan->piece, address, *bytes);
  *bytes = got > 0 ? (size_t)got / SCAN_PAGE_BYTES * SCAN_PAGE_BYTES : 0;
  return scan->piece;
}

const uint64_t *memory_read_page(Scanner *scan, const Mapping *mapping, uint64_t address) {
  memory_page_states(scan, mapping, address, 1);
  if (!scan->page_entries[0]) return NULL;
  size_t bytes = SCAN_PAGE_BYTES;
  const uint64_t *words = memory_read(scan, mapping, address, &bytes);
  return bytes ? words : NULL;
}
