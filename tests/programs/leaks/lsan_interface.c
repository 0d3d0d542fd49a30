/* What a program tells LeakSanitizer holds for heapledger too.
 *
 * expect: ignore          reachable  1200
 * expect: ignore_inside   reachable  304
 * expect: held_by_ignored reachable  400
 * expect: reuse_address   lost       496
 * expect: while_disabled  reachable  592
 * expect: other_thread    lost       688
 * expect: after_enable    lost       784
 * expect: with_region     lost       1760
 * expect: in_region       reachable  976
 * expect: in_old_region   indirect   1072
 * flags: -fPIC
 */
#include "truth.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __lsan_ignore_object(const void *address);
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t bytes);
__attribute__((weak)) void __lsan_unregister_root_region(const void *start, size_t bytes);
__attribute__((weak)) void __asan_init(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

SITE void *held_by_ignored(void) { return filled(400); }
SITE void ignore_inside(void) { __lsan_ignore_object((char *)filled(304) + 100); }
SITE void while_disabled(void) { filled(592); }
SITE void after_enable(void) { filled(784); }
SITE void *other_thread(void *unused) { return filled(688) ? unused : NULL; }
SITE void **with_region(void) { return zeroed(880); }
SITE void *in_region(void) { return filled(976); }
SITE void *in_old_region(void) { return filled(1072); }

SITE void ignore(void) {
  void **block = zeroed(1200);
  *block = held_by_ignored();
  __lsan_ignore_object(block);
}

SITE void reuse_address(void) {
  void *block = filled(496);
  __lsan_ignore_object(block);
  free(block);
  filled(496);
}

SITE void disable_twice(void) {
  pthread_t thread;
  __lsan_disable();
  __lsan_disable();
  __lsan_enable();
  while_disabled();
  REQUIRE(pthread_create(&thread, NULL, other_thread, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
  __lsan_enable();
  after_enable();
}

SITE void register_regions(void) {
  void **region = with_region() + 1;
  void **old_region = with_region() + 1;
  *region = in_region();
  *old_region = in_old_region();
  __lsan_register_root_region(region, sizeof *region);
  __lsan_register_root_region(old_region, sizeof *region);
  __lsan_unregister_root_region(old_region, sizeof *region);
}

int main(void) {
  REQUIRE(!__asan_init);
  ignore();
  ignore_inside();
  reuse_address();
  disable_twice();
  register_regions();
  scrub_stack();
  return 0;
}
