/* Blocks that glibc's headers do not lead straight to: aligned ones with mappings of their own,
 * one that holds what looks like a header, and those beyond memory that the program took with sbrk.
 * A pointer just past the end of a block does not hold it.
 *
 * expect: keep_aligned       reachable  13631488
 * expect: keep_grown         reachable  8388608
 * expect: keep_by_far_end    possible   1048576
 * expect: keep_after_sbrk    reachable  1000000
 * expect: drop_but_keep_end  lost       1053725
 * flags: -O1
 */
#include "truth.h"

#include <stdint.h>

void *kept[64], *list;
void **next = kept;

SITE void keep_aligned(void) {
  for (size_t alignment = 32; alignment <= 128 * KiB; alignment *= 2)
    *next++ = used(aligned_alloc(alignment, MiB));
}

SITE void keep_grown(void) {
  *next++ = used(realloc(used(aligned_alloc(64, MiB)), 4 * MiB));
  *next++ = used(realloc(used(aligned_alloc(64 * KiB, MiB)), 4 * MiB));
}

SITE void keep_by_far_end(void) {
  char *block = filled(MiB);
  size_t *page = (size_t *)(((uintptr_t)block + 64 * KiB) & -(4 * KiB));
  page[0] = 0;
  page[1] = 8 * KiB | 2;
  *next++ = block + 900 * KiB + 3;
}

SITE void drop_but_keep_end(void) {
  static const size_t sizes[] = {21, 128, 5000, MiB};
  for (size_t i = 0; i < 4; i++) *next++ = (char *)filled(sizes[i]) + sizes[i];
}

SITE void keep_after_sbrk(void) {
  memset(sbrk(10000), 0x21, 10000);
  for (int i = 0; i < 1000; i++) push(&list, 1000);
}

int main(void) {
  mallopt(M_MMAP_THRESHOLD, 128 * KiB);
  keep_aligned();
  keep_grown();
  keep_by_far_end();
  drop_but_keep_end();
  keep_after_sbrk();
  scrub_stack();
  return 0;
}
