/* The user preloads a library of their own, which wraps malloc and answers for getppid. It must
 * stay in force, in the program and in the image that it becomes.
 *
 * library: libwrapper.so
 * env: LD_PRELOAD=BUILD_DIR/libwrapper.so
 * expect: live result<main 222
 */
#include "host.h"

#ifdef LIBRARY
void *__libc_malloc(size_t size);

static int marked_blocks;

void *malloc(size_t size) {
  marked_blocks += size == 111;
  return __libc_malloc(size);
}

pid_t getppid(void) { return 1000000 + marked_blocks; }
#else
SITE(result)

int main(int argc, char **argv) {
  result(111);
  CHECK(getppid() == 1000001);
  if (argc == 1) execl(argv[0], argv[0], "again", NULL);
  puts("wrapped twice");
}
#endif
