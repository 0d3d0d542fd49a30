/* Gives every name that a program can choose a terminal's control sequences: a title, a C1 control
 * and a change of direction. It leaks, holds, grows and fragments, so that every report shows them.
 */
#include "heapledger.h"
#include "truth.h"

#include <sys/mman.h>

#define HOSTILE                                                                                    \
  "x\033]0;\007\xc2\x9b\xe2\x80\xae"                                                               \
  "y" // NOLINT(misc-misleading-bidirectional)

void *hostile_global;

static void *hold_on_stack(void *settled) {
  void *volatile block = filled(50000);
  REQUIRE(pthread_setname_np(pthread_self(), HOSTILE) == 0 && block);
  settle(settled);
}

#line 1 "x\033]0;\007\xc2\x9by.c"
__attribute__((noinline)) void hostile_function(void) {
  heapledger_category_declare(1, 0, HOSTILE);
  heapledger_category_push(1);
  heapledger_label_push(HOSTILE);
  heapledger_scope_begin(HOSTILE);
  heapledger_mark(HOSTILE);
  heapledger_counter(HOSTILE, 1);
  heapledger_heap pool = heapledger_heap_create(HOSTILE, HEAPLEDGER_MALLOC_HEAP, 1);
  void *backing = filled(100000);
  heapledger_heap_backing(pool, backing);
  heapledger_heap_allocate(pool, backing, 1000);
  for (int i = 0; i < 2000; i++) push(&hostile_global, 1000);
}

int main(void) {
  int file = memfd_create(HOSTILE, 0);
  REQUIRE(ftruncate(file, MiB) == 0);
  void **mapped = mmap(NULL, MiB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  *(void **)memset(mapped, 0, MiB) = filled(70000);
  start_thread(hold_on_stack);
  hostile_function();
  scrub_stack();
  return 0;
}
