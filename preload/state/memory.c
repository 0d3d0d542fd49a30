#include "state/memory.h"

#include "common/os/sys.h"
#include "state/lock.h"

/* Regions grow, so that the list stays short; but slowly, since they count against ulimit -v. */
enum { FIRST_REGION_BYTES = 2 << 20, REGIONS_PER_DOUBLING = 6 };

static struct {
  Lock lock;
  OwnRegion regions[MAX_OWN_REGIONS];
  uint32_t count;
  uintptr_t next, end;
  BuffersHead *head;
} memory;

static void list_regions(void) {
  if (!memory.head) return;
  for (uint32_t i = 0; i < memory.count; i++) memory.head->own_regions[i] = memory.regions[i];
  memory.head->own_region_count = memory.count;
}

static bool add_region(size_t at_least) {
  if (memory.count == MAX_OWN_REGIONS) return false;
  size_t bytes = (size_t)FIRST_REGION_BYTES << memory.count / REGIONS_PER_DOUBLING;
  if (bytes < at_least) bytes = at_least;
  void *start = sys_map_anonymous(bytes);
  if (!start) return false;
  /* Huge pages would make whole regions resident. This also keeps them apart in smaps. */
  sys(madvise, start, bytes, MADV_NOHUGEPAGE);
  memory.next = (uintptr_t)start;
  memory.end = memory.next + bytes;
  memory.regions[memory.count++] = (OwnRegion){memory.next, bytes};
  list_regions();
  return true;
}

void *memory_take(size_t bytes) {
  bytes = page_up(bytes);
  void *start = NULL;
  lock_take(&memory.lock);
  if (memory.end - memory.next >= bytes || add_region(bytes)) {
    start = (void *)memory.next;
    memory.next += bytes;
  }
  lock_release(&memory.lock);
  return start;
}

void memory_discard(void *start, size_t bytes) { sys(madvise, start, bytes, MADV_DONTNEED); }

Span memory_region(size_t index) {
  if (index >= memory.count) return (Span){0};
  return (Span){memory.regions[index].start, memory.regions[index].bytes};
}

void memory_list_in(BuffersHead *head) {
  memory.head = head;
  list_regions();
}

void memory_after_fork(bool in_use) {
  for (; !in_use && memory.count; memory.count--) {
    OwnRegion region = memory.regions[memory.count - 1];
    sys(munmap, region.start, region.bytes);
  }
  memory.lock = (Lock){0};
  memory.next = memory.end = 0;
  memory.head = NULL;
}
