#include "python/cpython.h"

Interpreter python;

void destructor_wrap(uintptr_t type, Destructor *wrapper, Destructor **real_one) {
  if (*destructor_of(type) != wrapper) *real_one = *destructor_of(type);
  atomic_thread_fence(memory_order_release); /* A thread that calls the wrapper finds that. */
  *destructor_of(type) = wrapper;
}

void destructor_unwrap(uintptr_t type, Destructor *wrapper, Destructor *real_one) {
  if (*destructor_of(type) == wrapper) *destructor_of(type) = real_one;
}
