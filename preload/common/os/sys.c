#include "common/os/sys.h"

#include <stdatomic.h>
#include <string.h>

static atomic_bool avoids_locking;

void sys_map_avoid_locking(bool avoid) { avoids_locking = avoid; }

/* A mapping that is not locked stays so as it grows. */
static long grow_unlocked(long page, size_t bytes) {
  sys(munlock, page, page_bytes());
  long start = sys(mremap, page, page_bytes(), bytes, MREMAP_MAYMOVE);
  if (start < 0) sys(munmap, page, page_bytes());
  return start;
}

void *sys_map(void *address, size_t bytes, int flags, int fd, uint64_t offset) {
  bool in_steps = avoids_locking && !address;
  long start = sys(mmap, address, in_steps ? page_bytes() : bytes, PROT_READ | PROT_WRITE, flags,
                   fd, offset);
  if (in_steps && start >= 0) start = grow_unlocked(start, bytes);
  return start < 0 ? NULL : (void *)start;
}

void sys_zero_pages(void *start, size_t bytes) {
  if (sys(madvise, start, bytes, MADV_DONTNEED) != 0) memset(start, 0, bytes);
}
