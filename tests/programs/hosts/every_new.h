/* The body of the programs that use C++ over another allocator. They define served_here(). */
#include "host.h"
#include <initializer_list>
#include <new>

static bool served_here(void *block);

constexpr std::align_val_t wide{256};

FRAME static void *plain() { return keep(operator new(100)); }
FRAME static void *array() { return keep(operator new[](200)); }
FRAME static void *nothrow() { return keep(operator new(300, std::nothrow)); }
FRAME static void *aligned() { return keep(operator new(512, wide)); }
FRAME static void *zeroed() { return keep(calloc(4, 100)); }

/* Of each kind, one block stays and the others are freed in each way that fits. */
FRAME static void *work(void *unused) {
  for (auto allocate : {plain, array, nothrow, aligned, zeroed}) CHECK(served_here(allocate()));
  for (int i = 0; i < 5000; i++) {
    operator delete(plain());
    operator delete (plain(), size_t{100});
    operator delete[](array());
    operator delete[](array(), size_t{200});
    operator delete(nothrow(), std::nothrow);
    operator delete(aligned(), wide);
    operator delete (aligned(), size_t{512}, wide);
    free(realloc(zeroed(), 5000));
  }
  return unused;
}

static void use_every_new() {
  pthread_t thread = start_thread(work, nullptr);
  work(nullptr);
  pthread_join(thread, nullptr);
  puts("all served");
}
