/* A service with a worker. For each line on stdin it keeps 100 requests of 1,000 bytes. */
#include "truth.h"

#include <sys/wait.h>

enum { REQUESTS_FOR_A_LINE = 100 };

static void *tables, *requests, *buffers;

SITE void load_table(void) { push(&tables, 3 << 20); }
SITE void remember_request(void) { push(&requests, 1000); }
SITE void fill_buffer(void) { push(&buffers, 5000); }

static void work(const int life[2]) {
  close(life[1]);
  fill_buffer();
  char byte = 0;
  _exit((int)read(life[0], &byte, 1));
}

int main(void) {
  int life[2];
  if (pipe(life) != 0) return 1;
  if (fork() == 0) work(life);
  load_table();
  dprintf(STDOUT_FILENO, "ready %d\n", getpid());
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1;)
    for (int i = 0; byte == '\n' && i < REQUESTS_FOR_A_LINE; i++) remember_request();
  close(life[1]);
  wait(NULL);
  return 0;
}
