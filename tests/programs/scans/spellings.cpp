/* Loses blocks in frames that other tools spell their own way. Each size is another power of two.
 *
 * flags: -O1
 */
#include "truth.h"

#include <pthread.h>

#define NAMED __attribute__((noinline))

struct Table {
  NAMED static void create() { used(new Table); }
  char rows[2];
};

struct Index {
  char keys[4];
};

template <class T> NAMED T *make() { return static_cast<T *>(used(malloc(sizeof(T)))); }

namespace store {
template <int bytes> inline __attribute__((always_inline)) void *reserve() {
  return used(malloc(bytes));
}
} // namespace store

void *(*volatile allocate)(size_t, size_t) = calloc;
void *kept;

extern "C" {
NAMED void copy_name() { used(strdup("")); }
NAMED void zero_block() { used(calloc(1, 8)); }
NAMED void through_inline() { store::reserve<16>(); }
NAMED void through_pointer() { used(allocate(1, 32)); }
NAMED void *in_thread(void *) {
  used(malloc(1024));
  return nullptr;
}
NAMED void new_array() { used(new char[64]); }
NAMED void lose_pair() {
  void **head = static_cast<void **>(filled(128));
  *head = filled(256);
  used(head);
}
NAMED void keep_block() { kept = filled(512); }
}

int main() {
  copy_name();
  Table::create();
  make<Index>();
  zero_block();
  through_inline();
  through_pointer();
  new_array();
  lose_pair();
  keep_block();
  pthread_t thread;
  pthread_create(&thread, nullptr, in_thread, nullptr);
  pthread_join(thread, nullptr);
  scrub_stack();
  return 0;
}
