/* Holds as many bytes as its first argument says, while the command in the others runs. Then it
 * frees them and has its peak, which is a little higher, with another block. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MORE_AT_THE_PEAK = 1000, SEVERAL_TICKS_US = 30000 };

__attribute__((noinline)) static void *hold(size_t bytes) { return malloc(bytes); }

int main(int argc, char **argv) {
  if (argc < 2) return 1;
  size_t bytes = strtoul(argv[1], NULL, 10);
  void *held = hold(bytes);
  usleep(SEVERAL_TICKS_US);
  if (argc > 2 && fork() == 0) _exit(execv(argv[2], argv + 2));
  wait(NULL);
  usleep(SEVERAL_TICKS_US);
  free(held);
  free(malloc(bytes + MORE_AT_THE_PEAK));
  return 0;
}
