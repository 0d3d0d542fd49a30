/* Blocks in use that are held from odd places, or in odd ways.
 *
 * expect: keep_in_raw_mapping  reachable  304
 * expect: keep_in_break        reachable  400
 * expect: keep_in_shared       reachable  496
 * expect: keep_in_no_access    reachable  592
 * expect: keep_past_request    possible   688
 * expect: keep_tagged          possible   784
 * expect: keep_in_key          reachable  880
 * expect: drop_block           lost       80
 * flags: -O1
 */
#include "truth.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE (4 * KiB)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define NAN_BOX UINT64_C(0xfffc000000000000)

void **roomy;
uint64_t boxed;

SITE void keep_in_raw_mapping(void) {
  *(void **)syscall(SYS_mmap, NULL, PAGE, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) =
      filled(304);
}

SITE void keep_in_break(void) { *(void **)sbrk(PAGE) = filled(400); }

SITE void keep_in_shared(void) {
  *(void **)mmap(NULL, PAGE, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) = filled(496);
}

SITE void keep_in_no_access(void) {
  void **page = mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = filled(592);
  REQUIRE(mprotect(page, PAGE, PROT_NONE) == 0);
}

SITE void *keep_past_request(void) { return filled(688); }
SITE void keep_tagged(void) { boxed = (uintptr_t)filled(784) | NAN_BOX; }

SITE void keep_in_key(void) {
  pthread_key_t key;
  REQUIRE(pthread_key_create(&key, NULL) == 0 && pthread_setspecific(key, filled(880)) == 0);
}

SITE void drop_block(void) { filled(80); }

int main(void) {
  roomy = zeroed(32);
  roomy[malloc_usable_size(roomy) / sizeof *roomy - 1] = keep_past_request();
  keep_in_raw_mapping();
  keep_in_break();
  keep_in_shared();
  keep_in_no_access();
  keep_tagged();
  keep_in_key();
  drop_block();
  scrub_stack();
  return 0;
}
