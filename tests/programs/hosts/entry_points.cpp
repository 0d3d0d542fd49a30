/* Every way into the allocator, called twice: one block stays and one is freed.
 * Aligned sizes are multiples of the alignment, so that no rounding is in question.
 *
 * expect: live by_malloc 101
 * expect: live by_calloc 102
 * expect: live by_realloc 103
 * expect: live by_reallocarray 104
 * expect: live by_strdup 7
 * expect: live by_memalign 192
 * expect: live by_posix_memalign 384
 * expect: live by_aligned_alloc 768
 * expect: live by_valloc 4096
 * expect: live by_pvalloc 8192
 * expect: live by_new 105
 * expect: live by_new_array 106
 * expect: live by_new_nothrow 107
 * expect: live by_new_aligned 1536
 */
#include "host.h"
#include <initializer_list>
#include <malloc.h>
#include <new>

constexpr std::align_val_t wide{512};

FRAME static void *by_malloc() { return keep(malloc(101)); }
FRAME static void *by_calloc() { return keep(calloc(6, 17)); }
FRAME static void *by_realloc() { return keep(realloc(nullptr, 103)); }
FRAME static void *by_reallocarray() { return keep(reallocarray(nullptr, 8, 13)); }
FRAME static void *by_strdup() { return keep(strdup("ledger")); }
FRAME static void *by_memalign() { return keep(memalign(64, 192)); }
FRAME static void *by_aligned_alloc() { return keep(aligned_alloc(256, 768)); }
FRAME static void *by_valloc() { return keep(valloc(4096)); }
FRAME static void *by_pvalloc() { return keep(pvalloc(8192)); }
FRAME static void *by_new() { return keep(operator new(105)); }
FRAME static void *by_new_array() { return keep(operator new[](106)); }
FRAME static void *by_new_nothrow() { return keep(operator new(107, std::nothrow)); }
FRAME static void *by_new_aligned() { return keep(operator new(1536, wide)); }
FRAME static void *by_posix_memalign() {
  void *block;
  return posix_memalign(&block, 128, 384) == 0 ? block : nullptr;
}

static void *second_of_two(void *(*allocate)(), uintptr_t alignment = 16) {
  void *first = allocate(), *second = allocate();
  CHECK(first && uintptr_t(first) % alignment == 0 && malloc_usable_size(first) >= 7);
  CHECK(second && uintptr_t(second) % alignment == 0);
  return second;
}

int main() {
  for (auto allocate : {by_malloc, by_calloc, by_realloc, by_reallocarray, by_strdup})
    free(second_of_two(allocate));
  free(second_of_two(by_memalign, 64));
  free(second_of_two(by_posix_memalign, 128));
  free(second_of_two(by_aligned_alloc, 256));
  free(second_of_two(by_valloc, 4096));
  free(second_of_two(by_pvalloc, 4096));
  operator delete (second_of_two(by_new), size_t{105});
  operator delete[](second_of_two(by_new_array));
  operator delete(second_of_two(by_new_nothrow), std::nothrow);
  operator delete(second_of_two(by_new_aligned, 512), wide);
  CHECK(malloc_usable_size(nullptr) == 0);
  puts("all aligned");
}
