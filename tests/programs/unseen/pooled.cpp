/* Loses objects in libstdc++'s pool. */
#include <ext/pool_allocator.h>

int main() { // NOLINT(bugprone-exception-escape)
  for (int i = 0; i < 10; i++) *__gnu_cxx::__pool_alloc<long>().allocate(4) = i;
}
