/* Its allocator puts a tag in the top byte of each pointer, on a CPU that ignores that byte, and a
 * new one when a block is given back.
 *
 * library: libtagging.so
 * flags: -ltagging
 * runpath: $ORIGIN
 * expect: live kept<main 111
 * expect: live given_back 0
 */
#include "arch.h"
#include "host.h"

static void *with_tag(void *block, uintptr_t tag) {
  uintptr_t plain = arch_untagged((uintptr_t)block);
  uintptr_t tagged = plain | tag << 56;
  return (void *)(block && arch_untagged(tagged) == plain ? tagged : plain);
}

#ifdef LIBRARY

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t bytes);
void __libc_free(void *block);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* The kernel takes no tagged pointers unless it is asked to, so only the program's sizes get one.
 */
void *malloc(size_t bytes) { return with_tag(__libc_malloc(bytes), bytes % 111 ? 0 : 0xb4); }
void *calloc(size_t count, size_t size) { return __libc_calloc(count, size); }
void *realloc(void *block, size_t bytes) { return __libc_realloc(with_tag(block, 0), bytes); }
void free(void *block) { __libc_free(with_tag(block, 0)); }

#else

SITE(kept)
SITE(given_back)

void *volatile holder;

int main(void) {
  holder = kept(111);
  for (int i = 0; i < 100; i++) free(with_tag(given_back(222), 0x17));
  free(realloc(given_back(333), 4440));
  puts("all given back");
}

#endif
