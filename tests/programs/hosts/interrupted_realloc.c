/* A thread is held up as its realloc returns, which a library here does on purpose. Meanwhile the
 * old address is used again, by a process that then ends or by a child. That is no overlap.
 *
 * library: libstall.so
 * env: LD_PRELOAD=BUILD_DIR/libstall.so
 * env: GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
 * run: exit
 * run: kill -> SIGKILL
 * run: fork
 * expect: live reused<main 100
 */
#include "host.h"

enum { OLD_BYTES = 100, NEW_BYTES = 1000000 };

#ifdef LIBRARY
void *__libc_realloc(void *block, size_t size);

volatile int stalled;

void *realloc(void *block, size_t size) {
  void *moved = __libc_realloc(block, size);
  for (stalled = size == NEW_BYTES; stalled;) pause();
  return moved;
}
#else
SITE(original)
SITE(reused)

static void *grow(void *block) { return realloc(block, NEW_BYTES); }

int main(int argc, char **argv) {
  volatile int *stalled = dlsym(RTLD_DEFAULT, "stalled");
  CHECK(argc == 2 && stalled);
  void *block = original(OLD_BYTES);
  start_thread(grow, block);
  while (!*stalled) usleep(1000);
  pid_t child = same(argv[1], "fork") ? fork() : 0;
  if (child) return wait_for(child);
  CHECK(reused(OLD_BYTES) == block);
  if (same(argv[1], "kill")) raise(SIGKILL);
}
#endif
