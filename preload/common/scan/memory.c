#include "common/scan/memory.h"

#include "common/os/proc.h"
#include "common/os/sys.h"
#include "common/scan/output.h"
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
  for (size_t i = 0; i < COUNT_OF(fds); i++)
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

long memory_copy(Scanner *scan, void *to, uint64_t address, size_t bytes) {
  if (scan->memory_fd >= 0) return sys(pread64, scan->memory_fd, to, bytes, address);
  long written = sys(write, scan->pipe_fds[1], address, bytes);
  return written > 0 ? sys(read, scan->pipe_fds[0], to, written) : written;
}

/* A program can put a guard (MADV_GUARD_INSTALL) on any page, and reading that faults. mincore()
 * calls it resident, and the pagemap of Linux 6.13 and 6.14 swapped. */
static bool is_guard(Scanner *scan, const Mapping *mapping, uint64_t page) {
  char byte;
  if (scan->twin.is_read && mapping->kept_contents) return false; /* The twin may lack it. */
  return (mapping->flags & (MAPPING_READABLE | MAPPING_KEYED)) == MAPPING_READABLE &&
         memory_copy(scan, &byte, page, sizeof byte) < 0;
}

static PageState state_of(uint64_t entry) {
  if (entry & ENTRY_PRESENT)
    return entry & (ENTRY_EXCLUSIVE | ENTRY_FILE) ? PAGE_RESIDENT : PAGE_SHARED;
  return (entry & ENTRY_SWAPPED) && !(entry & ENTRY_GUARD) ? PAGE_SWAPPED : PAGE_ABSENT;
}

/* This and ask_mincore() count in the kernel's pages. */
static bool ask_pagemap(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  uint64_t *entries = scan->page_entries;
  long bytes = (long)(pages * sizeof *entries);
  uint64_t offset = address / page_bytes() * sizeof *entries;
  if (sys(pread64, scan->pagemap_fd, entries, bytes, offset) != bytes) return false;
  uint64_t unchanged = mapping->flags & MAPPING_SHARED ? 0 : ENTRY_FILE;
  for (size_t i = 0; i < pages; i++) {
    /* The kernel's huge page of zeros passes for a file's. */
    bool is_anonymous = !(mapping->flags & (MAPPING_FILE | MAPPING_SHARED));
    PageState state = state_of(is_anonymous ? entries[i] & ~ENTRY_FILE : entries[i]);
    scan->page_states[i] = (uint8_t)state;
    entries[i] = state != PAGE_ABSENT && !(entries[i] & unchanged);
  }
  return true;
}

/* A byte for each page: its PageState, and these. */
enum { KEPT_STATE = (1 << PAGE_STATE_BITS) - 1, KEPT_HAS_CONTENTS = 4, KEPT_IS_COPIED = 8 };

static uint8_t *kept_state(const Mapping *mapping, uint64_t address) {
  return mapping->kept_states + (address - mapping->start) / SCAN_PAGE_BYTES;
}

static bool ask_kept(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  for (size_t i = 0; i < pages; i++) {
    uint8_t kept = mapping->kept_states ? kept_state(mapping, address)[i] : PAGE_ABSENT;
    scan->page_states[i] = kept & KEPT_STATE;
    scan->page_entries[i] = (kept & KEPT_HAS_CONTENTS) != 0;
  }
  return true;
}

static bool drop_guards(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  for (size_t i = 0; i < pages; i++)
    if (scan->page_states[i] == PAGE_SWAPPED &&
        is_guard(scan, mapping, address + i * SCAN_PAGE_BYTES))
      scan->page_entries[i] = scan->page_states[i] = PAGE_ABSENT;
  return true;
}

/* It cannot tell a swapped page from an absent one, so where there are any, both are read. */
static bool ask_mincore(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (!mincore_is_survivable()) return false;
  if (sys(mincore, address, pages * page_bytes(), scan->page_states) != 0) return false;
  for (size_t i = 0; i < pages; i++) {
    bool present = scan->page_states[i] & 1;
    bool wanted =
        (present || mapping->swapped) && !is_guard(scan, mapping, address + i * page_bytes());
    scan->page_states[i] = present && wanted ? PAGE_SHARED : PAGE_ABSENT;
    scan->page_entries[i] = wanted;
  }
  return true;
}

/* Not all of a touched stripe need be resident. A reader holds PAGE_SHARED to the mapping's RSS. */
static bool ask_stripes(Scanner *scan, uint64_t address, size_t pages) {
  for (size_t i = 0; i < pages; i++) {
    scan->page_entries[i] = stripes_touched(scan, address + i * SCAN_PAGE_BYTES);
    scan->page_states[i] = scan->page_entries[i] ? PAGE_SHARED : PAGE_ABSENT;
  }
  return true;
}

/* Turns the answers for the kernel's pages into those for the scan's, from `address` on. */
static void subdivide(Scanner *scan, uint64_t address, size_t pages) {
  for (size_t i = pages; page_bytes() > SCAN_PAGE_BYTES && i-- > 0;) {
    size_t whole = (address % page_bytes() + i * SCAN_PAGE_BYTES) / page_bytes();
    scan->page_states[i] = scan->page_states[whole];
    scan->page_entries[i] = scan->page_entries[whole];
  }
}

typedef bool Asker(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages);

static bool ask_by_whole_pages(Asker *ask, Scanner *scan, const Mapping *mapping, uint64_t address,
                               size_t pages) {
  uint64_t start = page_down(address);
  uint64_t end = page_up(address + pages * SCAN_PAGE_BYTES);
  if (!ask(scan, mapping, start, (end - start) / page_bytes())) return false;
  subdivide(scan, address, pages);
  return true;
}

static bool ask_kernel(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (scan->uses_stripes) return ask_stripes(scan, address, pages);
  if (scan->pagemap_fd < 0) return ask_by_whole_pages(ask_mincore, scan, mapping, address, pages);
  bool answered = scan->twin.is_read
                      ? ask_kept(scan, mapping, address, pages)
                      : ask_by_whole_pages(ask_pagemap, scan, mapping, address, pages);
  return answered && drop_guards(scan, mapping, address, pages);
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

static const uint64_t *read_kept(const Mapping *mapping, uint64_t address, size_t *bytes) {
  size_t pages = 0;
  while (pages < *bytes / SCAN_PAGE_BYTES && kept_state(mapping, address)[pages] & KEPT_IS_COPIED)
    pages++;
  *bytes = pages * SCAN_PAGE_BYTES;
  return (const uint64_t *)(mapping->kept_contents + (address - mapping->start));
}

static bool twin_is_lost(Scanner *scan) {
  const TwinMaker *maker = scan->request->twins;
  if (!scan_failed(scan) && !maker->may_go_on(maker->context))
    scan->outcome.status = SCAN_TWIN_LOST;
  return scan_failed(scan);
}

const uint64_t *memory_read(Scanner *scan, const Mapping *mapping, uint64_t address,
                            size_t *bytes) {
  if (safe_in_place(scan, mapping)) return (const uint64_t *)address;
  if (scan->twin.is_read && twin_is_lost(scan)) *bytes = 0;
  if (scan->twin.is_read && mapping->kept_contents) return read_kept(mapping, address, bytes);
  long got = memory_copy(scan, scan->piece, address, *bytes);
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

/* ---- For a twin ------------------------------------------------------------------------------ */

size_t memory_kept_bytes(uint64_t mapping_bytes, bool with_contents) {
  uint64_t state_bytes = (mapping_bytes / SCAN_PAGE_BYTES | (sizeof(uint64_t) - 1)) + 1;
  return state_bytes + (with_contents ? mapping_bytes : 0);
}

static void keep_contents(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  uint8_t *states = kept_state(mapping, address);
  for (size_t start = 0, end = 0; start < pages; start++) {
    if (!(states[start] & KEPT_HAS_CONTENTS)) continue;
    for (end = larger(end, start); end < pages && states[end] & KEPT_HAS_CONTENTS;) end++;
    uint64_t from = address + start * SCAN_PAGE_BYTES;
    long got = memory_copy(scan, mapping->kept_contents + (from - mapping->start), from,
                           (end - start) * SCAN_PAGE_BYTES);
    for (; got >= SCAN_PAGE_BYTES; got -= SCAN_PAGE_BYTES) states[start++] |= KEPT_IS_COPIED;
  }
}

/* Returns the bytes that surely count in smaps. */
static uint64_t keep_states(Scanner *scan, const Mapping *mapping, uint64_t address, size_t pages) {
  if (!ask_pagemap(scan, mapping, address, pages))
    memory_page_states(scan, mapping, address, pages);
  uint8_t *states = kept_state(mapping, address);
  uint64_t met = 0;
  for (size_t i = 0; i < pages; i++) {
    uint8_t state = scan->page_states[i];
    if (scan->page_entries[i] || state != PAGE_ABSENT)
      states[i] = state | (scan->page_entries[i] ? KEPT_HAS_CONTENTS : 0);
    met += state == PAGE_RESIDENT || state == PAGE_SWAPPED;
  }
  return met * SCAN_PAGE_BYTES;
}

void memory_keep(Scanner *scan, Mapping *mapping, uint8_t *place, bool with_contents) {
  mapping->kept_states = place;
  if (with_contents)
    mapping->kept_contents = place + memory_kept_bytes(mapping->end - mapping->start, false);
  uint64_t met = 0;
  for (uint64_t at = mapping->start; at < mapping->end && !mapping_is_exhausted(mapping, met);) {
    size_t pages = smaller((mapping->end - at) / SCAN_PAGE_BYTES, PAGE_BATCH);
    met += keep_states(scan, mapping, at, pages);
    if (with_contents) keep_contents(scan, mapping, at, pages);
    at += pages * SCAN_PAGE_BYTES;
  }
}

bool memory_turn_to_twin(Scanner *scan, const char *directory) {
  int fd = proc_open(directory, "mem");
  if (fd < 0) return false;
  sys(close, scan->memory_fd);
  scan->memory_fd = fd;
  return scan->twin.is_read = true;
}
