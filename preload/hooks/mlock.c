/* mlockall() is to lock the program's memory, and none of the recorder's: that would count against
 * the program's limit. */
#include "common/os/proc.h"
#include "common/os/sys.h"
#include "file/buffers.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "state/memory.h"
#include "state/sandbox.h"

#include <sys/resource.h>

static uintptr_t end_of(Span span) { return span.start + span.bytes; }

static Span own_library(size_t index) {
  uintptr_t bytes = page_up(host.recorder.bytes);
  return index == 0 ? (Span){host.recorder.start, bytes} : (Span){0};
}

/* The lowest span of the recorder's that ends past `address`; or an empty one at the very top. */
static Span next_own_span(uintptr_t address) {
  static Span (*const lists[])(size_t) = {own_library, memory_region, buffers_mapping};
  Span lowest = {UINTPTR_MAX, 0};
  for (size_t list = 0; list < COUNT_OF(lists); list++) {
    Span span;
    for (size_t i = 0; (span = lists[list](i)).bytes; i++)
      if (end_of(span) > address && span.start < lowest.start) lowest = span;
  }
  return lowest;
}

static void unlock_own_memory(void) {
  for (Span span = next_own_span(0); span.bytes; span = next_own_span(end_of(span)))
    sys(munlock, span.start, span.bytes);
}

/* As in mlockall(), a page that cannot be brought in is no failure. */
static void lock_span(Span span, int flags) {
  if (flags & MCL_ONFAULT)
    sys(mlock2, span.start, span.bytes, MLOCK_ONFAULT);
  else
    sys(mlock, span.start, span.bytes);
}

/* Returns how much of a mapping is the program's, and locks that if `flags` has MCL_CURRENT. */
static uint64_t visit_mapping(uintptr_t start, uintptr_t end, int flags) {
  uint64_t bytes = 0;
  for (Span own; start < end; start = end_of(own)) {
    own = next_own_span(start);
    if (own.start <= start) continue;
    Span part = {start, (own.start < end ? own.start : end) - start};
    if (flags & MCL_CURRENT) lock_span(part, flags);
    bytes += part.bytes;
  }
  return bytes;
}

/* The same for all mappings. Returns UINT64_MAX if they cannot be listed. */
static uint64_t visit_mappings(int flags) {
  char buffer[PROC_BUFFER_BYTES];
  Lines maps;
  if (lines_open(&maps, buffer, "/proc/thread-self/", "maps") < 0) return UINT64_MAX;
  uint64_t bytes = 0;
  for (const char *line; (line = lines_next(&maps));) {
    uintptr_t start = parse_number(&line, 16);
    line++;
    bool is_kernels = start > INTPTR_MAX; /* [vsyscall] */
    if (!is_kernels) bytes += visit_mapping(start, parse_number(&line, 16), flags);
  }
  lines_close(&maps);
  return bytes;
}

/* The kernel refuses when the whole address space is over the limit. Perhaps that is our doing. */
static bool lock_piece_by_piece(int flags) {
  struct rlimit limit = {0};
  sys(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
  if (visit_mappings(0) > limit.rlim_cur) return false;
  if (flags & MCL_FUTURE && real.mlockall(flags & ~MCL_CURRENT) != 0) return false;
  return visit_mappings(flags) != UINT64_MAX;
}

EXPORT int mlockall(int flags) {
  image_ensure_started();
  if (sandbox_forbids_unlocking()) return real.mlockall(flags);
  if (flags & MCL_FUTURE) sys_map_avoid_locking(true);
  int errno_before = errno;
  if (real.mlockall(flags) == 0)
    unlock_own_memory();
  else if (errno != ENOMEM || !lock_piece_by_piece(flags))
    return -1;
  errno = errno_before;
  return 0;
}
