/* A resize fails, and the allocator's callback throws or jumps, as a new-handler may. The thread is
 * then outside the allocator, so it may ask for a snapshot, and it still has the block.
 *
 * needs: -lmimalloc
 * run: throw
 * run: jump
 * expect: live dropped 0
 * expect: live kept<main 700
 */
#include "heapledger.h"
#include "host.h"

#include <csetjmp>
#include <mimalloc.h>
#include <new>

SITE(dropped)
SITE(kept)

static std::jmp_buf before;

static void by_throw(int, void *) { throw std::bad_alloc(); }
static void by_jump(int, void *) { std::longjmp(before, 1); } // NOLINT(cert-err52-cpp)

FRAME static bool fails_to_grow(void *block) {
  if (setjmp(before)) return true; // NOLINT(cert-err52-cpp)
  try {
    return !keep(mi_new_realloc(block, SIZE_MAX / 4));
  } catch (const std::bad_alloc &) {
    return true;
  }
}

FRAME static void use_stack() {
  char room[16384] = {};
  keep(room);
}

int main(int, char **argv) {
  mi_register_error(same(argv[1], "throw") ? by_throw : by_jump, nullptr);
  for (int i = 0; i < 10; i++) {
    void *block = dropped(5000);
    CHECK(fails_to_grow(block));
    free(block);
  }
  CHECK(fails_to_grow(kept(700)));
  if (same(argv[1], "jump")) use_stack();
  void *seen = dropped(300);
  heapledger_snapshot();
  free(seen);
  puts("went on");
}
