/* Uses every form of new and delete, fails in some, and keeps a few blocks. For the hosts that have
 * an allocator with operators of its own built in. */
#ifndef BUILTIN_OPERATORS_H
#define BUILTIN_OPERATORS_H

#include "host.h"

#include <new>
#include <string>

struct alignas(256) Line {
  char bytes[256];
};

static char *reserve;

FRAME static void *by_new() { return keep(new long); }
FRAME static void *by_array_new() { return keep(new char[300]); }
FRAME static void *by_aligned_new() { return keep(new Line); }
FRAME static void *by_nothrow_new() { return keep(new (std::nothrow) char[70]); }
FRAME static void *by_calloc() { return keep(calloc(3, 50)); }
FRAME static void *by_realloc(void *old) { return keep(realloc(old, 5000)); }
FRAME static void *by_posix_memalign() {
  void *block = nullptr;
  CHECK(posix_memalign(&block, 128, 90) == 0);
  return block;
}
FRAME static char *take_reserve() { return static_cast<char *>(keep(new char[4000])); }
FRAME static void *after_throw() { return keep(new char[11]); }

static void *use_and_release(void *) {
  for (int i = 0; i < 500; i++) {
    delete static_cast<long *>(by_new());
    delete[] static_cast<char *>(by_array_new());
    delete static_cast<Line *>(by_aligned_new());
    delete[] static_cast<char *>(by_nothrow_new());
    free(by_realloc(by_calloc()));
    free(by_posix_memalign());
    free(strdup(std::string(100, 'x').c_str()));
  }
  return nullptr;
}

static void give_up_reserve() {
  delete[] reserve;
  std::set_new_handler(nullptr);
}

static void fail_to_allocate() {
  volatile size_t too_much = SIZE_MAX / 4;
  reserve = take_reserve();
  std::set_new_handler(give_up_reserve);
  try {
    keep(new char[too_much]);
    CHECK(false);
  } catch (const std::bad_alloc &) {
    after_throw();
  }
  CHECK(keep(new (std::nothrow) char[too_much]) == nullptr);
}

int main() {
  pthread_t thread = start_thread(use_and_release, nullptr);
  use_and_release(nullptr);
  pthread_join(thread, nullptr);
  fail_to_allocate();
  by_new(), by_array_new(), by_aligned_new(), by_nothrow_new(), by_posix_memalign();
  by_realloc(by_calloc());
}

#endif
